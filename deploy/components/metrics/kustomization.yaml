# Services with scrape annotations, and a dashboard for Grafana's sidecar. It needs no CRD.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - services.yaml
configMapGenerator:
  - name: ballast-dashboard
    namespace: ballast-system
    files: [dashboard.json]
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1"}
