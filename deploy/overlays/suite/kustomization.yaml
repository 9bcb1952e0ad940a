# All three controllers, each in a Deployment of its own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../tenant-controller
  - ../../cert-manager-sync
  - ../../policy-controller
