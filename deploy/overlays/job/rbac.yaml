apiVersion: v1
kind: ServiceAccount
metadata:
  name: cert-manager-sync-once
  namespace: ballast-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-cert-manager-sync-once
rules:
  # Reads sources, and keeps copies and the history.
  - apiGroups: [""]
    resources: [secrets, configmaps]
    verbs: [get, list, watch, create, patch]
  # Chooses the namespaces that get a copy.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  # Finds the namespaces that hold a Tenant.
  - apiGroups: [minio.min.io]
    resources: [tenants]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ballast-cert-manager-sync-once
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ballast-cert-manager-sync-once}
subjects:
  - {kind: ServiceAccount, name: cert-manager-sync-once, namespace: ballast-system}
