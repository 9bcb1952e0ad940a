# tenant-controller, with STS at the MinIO Operator's address.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../tenant-controller
  - sts.yaml
patches:
  - target: {kind: Deployment}
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: BALLAST_STS_NAMESPACE, value: minio-operator}}
