apiVersion: v1
kind: ServiceAccount
metadata:
  name: policy-controller
  namespace: ballast-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-policy-controller
rules:
  # The intents and bindings served.
  - apiGroups: [intent.security.nimbus.com]
    resources: [securityintents, securityintentbindings, clustersecurityintentbindings]
    verbs: [list, watch]
  # Makes sure that a binding is gone before its admission policies go.
  - apiGroups: [intent.security.nimbus.com]
    resources: [securityintentbindings]
    verbs: [get]
  # What bindings become.
  - apiGroups: [intent.security.nimbus.com]
    resources: [nimbuspolicies, clusternimbuspolicies]
    verbs: [get, list, watch, create, patch, delete]
  # Reports on all five.
  - apiGroups: [intent.security.nimbus.com]
    resources:
      - securityintents/status
      - securityintentbindings/status
      - clustersecurityintentbindings/status
      - nimbuspolicies/status
      - clusternimbuspolicies/status
    verbs: [patch]
  # Needed to name them as owners with blockOwnerDeletion.
  - apiGroups: [intent.security.nimbus.com]
    resources:
      - securityintentbindings/finalizers
      - clustersecurityintentbindings/finalizers
      - nimbuspolicies/finalizers
      - clusternimbuspolicies/finalizers
    verbs: [update]
  # Their labels, for CEL's string functions and to see which NetworkPolicies share a pod.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  # The engine network-policy. An engine that --engines leaves out needs no rule.
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list, watch, create, patch, delete]
  # The engine kubearmor.
  - apiGroups: [security.kubearmor.com]
    resources: [kubearmorpolicies]
    verbs: [get, list, watch, create, patch, delete]
  # The engine kyverno.
  - apiGroups: [kyverno.io]
    resources: [policies, clusterpolicies]
    verbs: [get, list, watch, create, patch, delete]
  # The engine admission.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [get, list, watch, create, patch, delete]
  # The ConfigurationPolicies served. Patch is for the finalizer of pruning.
  - apiGroups: [policy.open-cluster-management.io]
    resources: [configurationpolicies]
    verbs: [list, watch, patch]
  # Reports on them.
  - apiGroups: [policy.open-cluster-management.io]
    resources: [configurationpolicies/status]
    verbs: [patch]
  # Tells an uninstall, which deletes nothing, from a deletion that the user asked for.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [configurationpolicies.policy.open-cluster-management.io]
    verbs: [get]
  # Wakes the policies and bindings that wait for a kind.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
  # A policy outside the trusted namespaces has only the rights of its namespace's account.
  - apiGroups: [""]
    resources: [serviceaccounts]
    resourceNames: [ballast-policy]
    verbs: [impersonate]
  # Evaluates namespace selectors.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  # Tells users what is wrong, in `kubectl describe`.
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
  # Compliance events, which the policy framework reads.
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ballast-policy-controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ballast-policy-controller}
subjects:
  - {kind: ServiceAccount, name: policy-controller, namespace: ballast-system}
---
# What trusted ConfigurationPolicies may manage, and what is watched for all. Narrow it to the
# kinds that yours do, or leave it out if you use only intents.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-policy-controller-managed-objects
rules:
  # Even an informing policy needs update, for the dry run that accounts for defaults.
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [get, list, watch, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ballast-policy-controller-managed-objects
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ballast-policy-controller-managed-objects}
subjects:
  - {kind: ServiceAccount, name: policy-controller, namespace: ballast-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: policy-controller
  namespace: ballast-system
rules:
  # Leader election.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  # The inventories of the policies that prune, and the data of virtualPatch.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, update, delete]
  # Sees the annotation that trigger-uninstall sets on the controller's Deployment.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: policy-controller
  namespace: ballast-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: policy-controller}
subjects:
  - {kind: ServiceAccount, name: policy-controller, namespace: ballast-system}
