# cert-manager-sync, for converted Bundles and nothing else.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: cert-manager-sync}
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: BALLAST_ONLY_TRUST_BUNDLES, value: "true"}}
