apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tenant-controller
  namespace: ballast-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: tenant-controller}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: cert-manager-sync
  namespace: ballast-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: cert-manager-sync}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: policy-controller
  namespace: ballast-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: policy-controller}
