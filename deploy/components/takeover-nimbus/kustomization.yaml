# policy-controller, for intents alone, and without the wide rights of ConfigurationPolicies.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: policy-controller}
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: BALLAST_ONLY, value: intents}}
  - patch: |-
      {$patch: delete, apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: ballast-policy-controller-managed-objects}}
  - patch: |-
      {$patch: delete, apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: ballast-policy-controller-managed-objects}}
