apiVersion: v1
kind: Service
metadata:
  name: sts
  namespace: minio-operator
spec:
  type: ExternalName
  # Change the domain if yours is another.
  externalName: sts.ballast-system.svc.cluster.local
