# The data directory. The trainer writes it, and replicas on any node read it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: hinged-data
  labels: {app.kubernetes.io/name: hinged}
spec:
  # ReadWriteOnce is enough for a cluster of one node.
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 10Gi}
