apiVersion: v1
kind: Service
metadata:
  name: tenant-controller-metrics
  namespace: ballast-system
  labels:
    app.kubernetes.io/name: tenant-controller
    app.kubernetes.io/part-of: ballast
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/port: "8080"
spec:
  clusterIP: None
  # A controller that is not ready has the most to tell.
  publishNotReadyAddresses: true
  selector:
    ballast.dev/tenant-controller: "true"
  ports:
    - {name: metrics, port: 8080}
---
apiVersion: v1
kind: Service
metadata:
  name: cert-manager-sync-metrics
  namespace: ballast-system
  labels:
    app.kubernetes.io/name: cert-manager-sync
    app.kubernetes.io/part-of: ballast
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/port: "8081"
spec:
  clusterIP: None
  # A controller that is not ready has the most to tell.
  publishNotReadyAddresses: true
  selector:
    ballast.dev/cert-manager-sync: "true"
  ports:
    - {name: metrics, port: 8081}
---
apiVersion: v1
kind: Service
metadata:
  name: policy-controller-metrics
  namespace: ballast-system
  labels:
    app.kubernetes.io/name: policy-controller
    app.kubernetes.io/part-of: ballast
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/port: "8082"
spec:
  clusterIP: None
  # A controller that is not ready has the most to tell.
  publishNotReadyAddresses: true
  selector:
    ballast.dev/policy-controller: "true"
  ports:
    - {name: metrics, port: 8082}
