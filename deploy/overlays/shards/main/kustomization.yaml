apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../suite
patches:
  - target: {kind: Deployment}
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: BALLAST_SHARD_SELECTOR, value: ballast.dev/shard!=b}}
  - target: {kind: Deployment, name: tenant-controller}
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: OPERATOR_STS_ENABLED, value: "on"}}
