apiVersion: v1
kind: ServiceAccount
metadata:
  name: cert-manager-sync
  namespace: ballast-system
---
# What lives in namespaces. An instance that is confined to some needs it only there.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-cert-manager-sync
  labels: {ballast.dev/scope: namespaced}
rules:
  # Reads sources, and keeps copies and histories. Delete is for deletionPolicy: Delete and adoption.
  - apiGroups: [""]
    resources: [secrets, configmaps]
    verbs: [get, list, watch, create, patch, delete]
  # Finds the namespaces that hold a Tenant.
  - apiGroups: [minio.min.io]
    resources: [tenants]
    verbs: [list, watch]
  # Tells users what is wrong, in `kubectl describe`.
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ballast-cert-manager-sync
  labels: {ballast.dev/scope: namespaced}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ballast-cert-manager-sync}
subjects:
  - {kind: ServiceAccount, name: cert-manager-sync, namespace: ballast-system}
---
# What lives in none.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-cert-manager-sync-cluster
rules:
  # The objects served. Patch is for the finalizer of deletionPolicy: Delete.
  - apiGroups: [trust.ballast.dev]
    resources: [trustbundles]
    verbs: [list, watch, patch]
  # Reports on them.
  - apiGroups: [trust.ballast.dev]
    resources: [trustbundles/status]
    verbs: [patch]
  # Tells an uninstall, which deletes nothing, from a deletion that the user asked for.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [trustbundles.trust.ballast.dev]
    verbs: [get]
  # Chooses the namespaces that get a copy.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ballast-cert-manager-sync-cluster
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ballast-cert-manager-sync-cluster}
subjects:
  - {kind: ServiceAccount, name: cert-manager-sync, namespace: ballast-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cert-manager-sync
  namespace: ballast-system
rules:
  # Leader election.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  # Keeps histories, and reads the cluster's CA.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cert-manager-sync
  namespace: ballast-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: cert-manager-sync}
subjects:
  - {kind: ServiceAccount, name: cert-manager-sync, namespace: ballast-system}
