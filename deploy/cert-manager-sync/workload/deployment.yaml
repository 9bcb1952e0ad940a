apiVersion: apps/v1
kind: Deployment
metadata:
  name: cert-manager-sync
  namespace: ballast-system
  labels:
    app.kubernetes.io/name: cert-manager-sync
    app.kubernetes.io/part-of: ballast
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: cert-manager-sync
      app.kubernetes.io/instance: main
  template:
    metadata:
      labels:
        app.kubernetes.io/name: cert-manager-sync
        app.kubernetes.io/instance: main
        app.kubernetes.io/part-of: ballast
        # Services select by this, so that they also find a pod with several controllers.
        ballast.dev/cert-manager-sync: "true"
    spec:
      serviceAccountName: cert-manager-sync
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: cert-manager-sync
          image: ballast.invalid/cert-manager-sync:0.1.0
          args: [run]
          env:
            - {name: BALLAST_METRICS_ADDR, value: "0.0.0.0:8081"}
          ports:
            - {name: trust-metrics, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: trust-metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: trust-metrics}
            periodSeconds: 2
          resources:
            # Enough for the usual size in docs/performance.md.
            requests: {cpu: 20m, memory: 32Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
