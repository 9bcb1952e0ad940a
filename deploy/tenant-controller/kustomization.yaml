# It holds no CRD and no Namespace, so deleting it loses nothing.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - rbac.yaml
  - workload
  - sts.yaml
