apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
nameSuffix: -b
labels:
  - pairs: {app.kubernetes.io/instance: b}
    includeSelectors: true
resources:
  - ../../../tenant-controller/workload
  - ../../../cert-manager-sync/workload
  - ../../../policy-controller/workload
patches:
  - target: {kind: Deployment}
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: BALLAST_SHARD_SELECTOR, value: ballast.dev/shard=b}}
  - target: {kind: Deployment, name: policy-controller}
    patch: |-
      - {op: replace, path: /spec/template/spec/containers/0/env/1, value: {name: OPERATOR_NAME, value: policy-controller-b}}
