# Each controller with a warm standby, on another node where there is one.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - budgets.yaml
patches:
  - target: {kind: Deployment}
    patch: |-
      - {op: replace, path: /spec/replicas, value: 2}
      - op: add
        path: /spec/template/spec/topologySpreadConstraints
        value:
          - maxSkew: 1
            topologyKey: kubernetes.io/hostname
            whenUnsatisfiable: ScheduleAnyway
            labelSelector: {matchLabels: {app.kubernetes.io/part-of: ballast}}
            matchLabelKeys: [app.kubernetes.io/name]
