# The CRDs of all three controllers.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../tenant-controller/crds
  - ../cert-manager-sync/crds
  - ../policy-controller/crds
