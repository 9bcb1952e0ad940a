apiVersion: apps/v1
kind: Deployment
metadata:
  name: tenant-controller
  namespace: ballast-system
  labels:
    app.kubernetes.io/name: tenant-controller
    app.kubernetes.io/part-of: ballast
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: tenant-controller
      app.kubernetes.io/instance: main
  template:
    metadata:
      labels:
        app.kubernetes.io/name: tenant-controller
        app.kubernetes.io/instance: main
        app.kubernetes.io/part-of: ballast
        # Services select by this, so that they also find a pod with several controllers.
        ballast.dev/tenant-controller: "true"
    spec:
      serviceAccountName: tenant-controller
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tenant-controller
          image: ballast.invalid/tenant-controller:0.1.0
          args: [run]
          env:
            - {name: BALLAST_METRICS_ADDR, value: "0.0.0.0:8080"}
          ports:
            - {name: tenant-metrics, containerPort: 8080}
            - {name: sts, containerPort: 4223}
          livenessProbe:
            httpGet: {path: /healthz, port: tenant-metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: tenant-metrics}
            periodSeconds: 2
          resources:
            # Enough for the usual size in docs/performance.md.
            requests: {cpu: 20m, memory: 64Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
