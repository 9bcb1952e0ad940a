apiVersion: v1
kind: ServiceAccount
metadata:
  name: policy-controller
  namespace: ballast-system
---
# What lives in namespaces. An instance that is confined to some needs it only there.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-policy-controller
  labels: {ballast.dev/scope: namespaced}
rules:
  # The bindings served. Get makes sure that one is gone before its admission policies go.
  - apiGroups: [intent.security.nimbus.com]
    resources: [securityintentbindings]
    verbs: [get, list, watch]
  # What they become.
  - apiGroups: [intent.security.nimbus.com]
    resources: [nimbuspolicies]
    verbs: [get, list, watch, create, patch, delete]
  # Reports on both.
  - apiGroups: [intent.security.nimbus.com]
    resources: [securityintentbindings/status, nimbuspolicies/status]
    verbs: [patch]
  # Needed to name them as owners with blockOwnerDeletion.
  - apiGroups: [intent.security.nimbus.com]
    resources: [securityintentbindings/finalizers, nimbuspolicies/finalizers]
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
    resources: [policies]
    verbs: [get, list, watch, create, patch, delete]
  # The ConfigurationPolicies served. Patch is for the finalizer of pruning.
  - apiGroups: [policy.open-cluster-management.io]
    resources: [configurationpolicies]
    verbs: [list, watch, patch]
  # Reports on them.
  - apiGroups: [policy.open-cluster-management.io]
    resources: [configurationpolicies/status]
    verbs: [patch]
  # A policy outside the trusted namespaces has only the rights of its namespace's account.
  - apiGroups: [""]
    resources: [serviceaccounts]
    resourceNames: [ballast-policy]
    verbs: [impersonate]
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
  labels: {ballast.dev/scope: namespaced}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ballast-policy-controller}
subjects:
  - {kind: ServiceAccount, name: policy-controller, namespace: ballast-system}
---
# What lives in none.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-policy-controller-cluster
rules:
  # The intents and cluster bindings served.
  - apiGroups: [intent.security.nimbus.com]
    resources: [securityintents, clustersecurityintentbindings]
    verbs: [list, watch]
  # What cluster bindings become.
  - apiGroups: [intent.security.nimbus.com]
    resources: [clusternimbuspolicies]
    verbs: [get, list, watch, create, patch, delete]
  # Reports on all three.
  - apiGroups: [intent.security.nimbus.com]
    resources: [securityintents/status, clustersecurityintentbindings/status, clusternimbuspolicies/status]
    verbs: [patch]
  # Needed to name them as owners with blockOwnerDeletion.
  - apiGroups: [intent.security.nimbus.com]
    resources: [clustersecurityintentbindings/finalizers, clusternimbuspolicies/finalizers]
    verbs: [update]
  # The engine kyverno, for cluster bindings.
  - apiGroups: [kyverno.io]
    resources: [clusterpolicies]
    verbs: [get, list, watch, create, patch, delete]
  # The engine admission.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [get, list, watch, create, patch, delete]
  # Tells an uninstall, which deletes nothing, from a deletion that the user asked for.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [configurationpolicies.policy.open-cluster-management.io]
    verbs: [get]
  # Wakes the policies and bindings that wait for a kind.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
  # Evaluates namespace selectors.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ballast-policy-controller-cluster
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ballast-policy-controller-cluster}
subjects:
  - {kind: ServiceAccount, name: policy-controller, namespace: ballast-system}
---
# What trusted ConfigurationPolicies may manage, and what is watched for all. Narrow it to the
# kinds that yours do, or leave it out if you use only intents.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-policy-controller-managed-objects
  labels: {ballast.dev/scope: namespaced}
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
  labels: {ballast.dev/scope: namespaced}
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
