apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: ballast
  namespace: ballast-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/part-of: ballast
  jobLabel: app.kubernetes.io/name
  endpoints:
    - port: metrics
      # A tenant's metrics have its namespace, not the controller's.
      honorLabels: true
