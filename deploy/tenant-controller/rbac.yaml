apiVersion: v1
kind: ServiceAccount
metadata:
  name: tenant-controller
  namespace: ballast-system
---
# What lives in namespaces. An instance that is confined to some needs it only there.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-tenant-controller
  labels: {ballast.dev/scope: namespaced}
rules:
  # The objects served.
  - apiGroups: [minio.min.io]
    resources: [tenants]
    verbs: [list, watch]
  # Reports on them.
  - apiGroups: [minio.min.io]
    resources: [tenants/status]
    verbs: [patch]
  # Needed to name a Tenant as an owner with blockOwnerDeletion.
  - apiGroups: [minio.min.io]
    resources: [tenants/finalizers]
    verbs: [update]
  # What is inside tenants. Patch is for the finalizer.
  - apiGroups: [storage.ballast.dev]
    resources: [buckets, accesspolicies, accesskeys, bucketnotifications]
    verbs: [list, watch, patch]
  # Reports on them.
  - apiGroups: [storage.ballast.dev]
    resources: [buckets/status, accesspolicies/status, accesskeys/status, bucketnotifications/status]
    verbs: [patch]
  # Makes sure that an AccessKey is gone before its user is disabled.
  - apiGroups: [storage.ballast.dev]
    resources: [accesskeys]
    verbs: [get]
  # Needed to name an AccessKey as the owner of its Secret.
  - apiGroups: [storage.ballast.dev]
    resources: [accesskeys/finalizers]
    verbs: [update]
  # Says who may use STS.
  - apiGroups: [sts.min.io]
    resources: [policybindings]
    verbs: [list, watch]
  # Reports on them.
  - apiGroups: [sts.min.io]
    resources: [policybindings/status]
    verbs: [patch]
  # Reads the Secrets that Tenants name, and keeps the generated ones and the Services.
  - apiGroups: [""]
    resources: [secrets, services]
    verbs: [get, list, watch, create, patch, delete]
  # Resolves env[].valueFrom, and reads the cluster's CA.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch]
  # Creates the servers' account when it is absent.
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [get, list, watch, create]
  # Restarts servers, and tries a new image in a pod of its own.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, create, delete]
  # Grows volumes, and notes each pool's layout on one. It never deletes one.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, watch, patch]
  # Runs the pools and KES, and removes a pool once it is drained.
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [get, list, watch, create, patch, delete]
  # Keeps drains from costing a quorum.
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
  # For spec.prometheusOperator.
  - apiGroups: [monitoring.coreos.com]
    resources: [podmonitors]
    verbs: [get, list, watch, create, patch, delete]
  # Removes the rights of the MinIO Operator's helper containers once they are gone.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: [get, list, watch, delete]
  # Holds the MinIO Operator's Lease, so that the two never act at once.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [minio-operator-lock]
    verbs: [list, watch, patch]
  # Tells users what is wrong, in `kubectl describe`.
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ballast-tenant-controller
  labels: {ballast.dev/scope: namespaced}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ballast-tenant-controller}
subjects:
  - {kind: ServiceAccount, name: tenant-controller, namespace: ballast-system}
---
# What lives in none.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-tenant-controller-cluster
rules:
  # Tells an uninstall, which deletes nothing, from a deletion that the user asked for.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      - buckets.storage.ballast.dev
      - accesspolicies.storage.ballast.dev
      - accesskeys.storage.ballast.dev
      - bucketnotifications.storage.ballast.dev
    verbs: [get]
  # Checks the tokens that STS is shown.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  # Makes sure that no certificate gets a node's name as its subject.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
  # Asks for automatic certificates.
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests]
    verbs: [list, watch, create, delete]
  # Approves its own requests.
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests/approval]
    verbs: [patch]
  # The signers that it may approve for. Add yours if you pass --csr-signer.
  - apiGroups: [certificates.k8s.io]
    resources: [signers]
    resourceNames: [kubernetes.io/kubelet-serving, beta.eks.amazonaws.com/app-serving]
    verbs: [approve]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ballast-tenant-controller-cluster
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ballast-tenant-controller-cluster}
subjects:
  - {kind: ServiceAccount, name: tenant-controller, namespace: ballast-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tenant-controller
  namespace: ballast-system
rules:
  # Leader election.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tenant-controller
  namespace: ballast-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenant-controller}
subjects:
  - {kind: ServiceAccount, name: tenant-controller, namespace: ballast-system}
