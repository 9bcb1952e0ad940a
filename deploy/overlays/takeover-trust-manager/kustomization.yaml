# cert-manager-sync, for converted Bundles and nothing else.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../cert-manager-sync
patches:
  - target: {kind: Deployment}
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: BALLAST_ONLY_TRUST_BUNDLES, value: "true"}}
