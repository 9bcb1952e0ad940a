apiVersion: apps/v1
kind: Deployment
metadata:
  name: policy-controller
  namespace: ballast-system
  labels:
    app.kubernetes.io/name: policy-controller
    app.kubernetes.io/part-of: ballast
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: policy-controller
      app.kubernetes.io/instance: main
  template:
    metadata:
      labels:
        app.kubernetes.io/name: policy-controller
        app.kubernetes.io/instance: main
        app.kubernetes.io/part-of: ballast
        # Services select by this, so that they also find a pod with several controllers.
        ballast.dev/policy-controller: "true"
    spec:
      serviceAccountName: policy-controller
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: policy-controller
          image: ballast.invalid/policy-controller:0.1.0
          args: [run]
          env:
            - {name: BALLAST_METRICS_ADDR, value: "0.0.0.0:8082"}
            - {name: OPERATOR_NAME, value: policy-controller}
          ports:
            - {name: policy-metrics, containerPort: 8082}
          livenessProbe:
            httpGet: {path: /healthz, port: policy-metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: policy-metrics}
            periodSeconds: 2
          resources:
            # Enough for the usual size in docs/performance.md.
            requests: {cpu: 20m, memory: 64Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
