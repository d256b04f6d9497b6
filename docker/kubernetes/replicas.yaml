# Daemons that only predict, from whatever the trainer has stored.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hinged-replicas
  labels: &labels
    app.kubernetes.io/name: hinged
    app.kubernetes.io/component: replica
spec:
  # The autoscaler sets how many.
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      # Links to Services would become HINGED_* variables, which are settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: *labels
      containers:
        - name: hinged
          image: hinged
          args:
            - --read-only
            - --token-file=/etc/hinged/token
            - --predict-token-file=/etc/hinged/predict-token
            # Requests keep coming for a moment after SIGTERM, until every node has heard of it.
            - --drain-delay=5
            - --grace=15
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
          # Each replica holds every kept version of every model in memory.
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {cpu: "2", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data, readOnly: true}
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
  name: hinged-replicas
  labels: &labels
    app.kubernetes.io/name: hinged
    app.kubernetes.io/component: replica
spec:
  selector: *labels
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: hinged-replicas
  labels: {app.kubernetes.io/name: hinged}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: hinged-replicas}
  minReplicas: 3
  maxReplicas: 12
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 80}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hinged-replicas
  labels: {app.kubernetes.io/name: hinged}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: hinged
      app.kubernetes.io/component: replica
