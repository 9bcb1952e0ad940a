apiVersion: batch/v1
kind: CronJob
metadata:
  name: cert-manager-sync
  namespace: ballast-system
spec:
  schedule: "*/10 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec: {}
