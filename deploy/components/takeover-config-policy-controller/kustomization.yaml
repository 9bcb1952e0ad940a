# policy-controller, for ConfigurationPolicies alone. Set WATCH_NAMESPACE to the old controller's.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: policy-controller}
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: BALLAST_ONLY, value: configuration-policies}}
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: WATCH_NAMESPACE, value: local-cluster}}
