# tenant-controller, with STS at the MinIO Operator's address.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: tenant-controller}
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: BALLAST_STS_NAMESPACE, value: minio-operator}}
