# For the intent assessTLS. Apply it once the scanner's namespace exists.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ballast-policy-controller
  namespace: nimbus-k8tls-env
rules:
  # The scans.
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [get, list, watch, create, patch, delete]
  # The addresses that they scan, and to see that the scanner's settings are there.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, patch, delete]
  # Sees that the scanner's account is there.
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ballast-policy-controller
  namespace: nimbus-k8tls-env
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ballast-policy-controller}
subjects:
  - {kind: ServiceAccount, name: policy-controller, namespace: ballast-system}
