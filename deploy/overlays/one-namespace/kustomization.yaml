# All three controllers, serving only the namespace storage. For another, replace that name in a copy of this file.
# The ClusterRoles that remain are for kinds that have no namespace.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../suite
patches:
  - target: {kind: ClusterRoleBinding, labelSelector: ballast.dev/scope=namespaced}
    patch: |-
      - {op: replace, path: /kind, value: RoleBinding}
      - {op: add, path: /metadata/namespace, value: storage}
      - {op: replace, path: /roleRef/kind, value: Role}
  - target: {kind: ClusterRole, labelSelector: ballast.dev/scope=namespaced}
    patch: |-
      - {op: replace, path: /kind, value: Role}
      - {op: add, path: /metadata/namespace, value: storage}
  - patch: |-
      {$patch: delete, apiVersion: v1, kind: Service, metadata: {name: sts, namespace: ballast-system}}
  - target: {kind: Deployment}
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: BALLAST_NAMESPACE, value: storage}}
  - target: {kind: Deployment, name: tenant-controller}
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: BALLAST_OPERATOR_NAMESPACE, value: storage}}
  - target: {kind: Deployment, name: cert-manager-sync}
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: BALLAST_ONLY_TRUST_BUNDLES, value: "true"}}
  - target: {kind: Deployment, name: policy-controller}
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: BALLAST_MANAGED_NAMESPACE, value: storage}}
