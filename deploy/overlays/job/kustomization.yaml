# cert-manager-sync, once. Describe the bundle with a patch that adds flags to args.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - rbac.yaml
  - job.yaml
