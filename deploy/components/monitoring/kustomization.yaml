# The metrics component, and what the Prometheus Operator needs.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../metrics
resources:
  - service-monitor.yaml
  - alerts.yaml
