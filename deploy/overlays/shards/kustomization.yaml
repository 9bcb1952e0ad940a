# Objects labelled ballast.dev/shard=b go to a second set of controllers, and all others to the first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - main
  - b
