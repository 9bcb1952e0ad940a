# The Job, on a schedule.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../job
  - cronjob.yaml
patches:
  # It only lends its spec.
  - target: {kind: Job}
    patch: |-
      - {op: add, path: /metadata/annotations/config.kubernetes.io~1local-config, value: "true"}
replacements:
  - source: {kind: Job, fieldPath: spec}
    targets:
      - select: {kind: CronJob}
        fieldPaths: [spec.jobTemplate.spec]
