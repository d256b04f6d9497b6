# The one daemon that fits, imports, rolls back and deletes.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hinged-trainer
  labels: &labels
    app.kubernetes.io/name: hinged
    app.kubernetes.io/component: trainer
spec:
  # It locks the data directory, so the old pod must be gone before the new one can start.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      # Links to Services would become HINGED_* variables, which are settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: hinged
          image: hinged
          args:
            - --token-file=/etc/hinged/token
            - --grace=100
            - --log-format=json
          ports:
            - {name: http, containerPort: 8080}
          # It answers once every stored model is loaded.
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 1
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          # hinged takes its number of threads and its memory limit from these limits.
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {cpu: "4", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tokens, mountPath: /etc/hinged, readOnly: true}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: hinged-data}
        - name: tokens
          secret: {secretName: hinged}
---
apiVersion: v1
kind: Service
metadata:
  name: hinged-trainer
  labels: &labels
    app.kubernetes.io/name: hinged
    app.kubernetes.io/component: trainer
spec:
  selector: *labels
  ports:
    - {name: http, port: 8080, targetPort: http}
