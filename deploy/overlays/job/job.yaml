apiVersion: batch/v1
kind: Job
metadata:
  name: cert-manager-sync
  namespace: ballast-system
spec:
  activeDeadlineSeconds: 600
  ttlSecondsAfterFinished: 3600
  podFailurePolicy:
    rules:
      # Wrong usage, a bad source or drift: a retry cannot help.
      - action: FailJob
        onExitCodes: {operator: In, values: [2, 3, 4]}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: cert-manager-sync-once
        app.kubernetes.io/part-of: ballast
    spec:
      serviceAccountName: cert-manager-sync-once
      restartPolicy: Never
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: cert-manager-sync
          image: ballast.invalid/cert-manager-sync:0.1.0
          args: [once]
          resources:
            requests: {cpu: 20m, memory: 32Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
