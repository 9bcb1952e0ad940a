# All three controllers in one pod, which has the rights of all three.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../suite
patches:
  # These only lend their containers.
  - target: {name: cert-manager-sync|policy-controller, kind: Deployment|ServiceAccount}
    patch: |-
      - {op: add, path: /metadata/annotations/config.kubernetes.io~1local-config, value: "true"}
  - target: {kind: RoleBinding|ClusterRoleBinding}
    patch: |-
      - {op: replace, path: /subjects/0/name, value: tenant-controller}
  - target: {kind: Deployment, name: policy-controller}
    patch: |-
      - {op: replace, path: /spec/template/spec/containers/0/env/1, value: {name: OPERATOR_NAME, value: ballast}}
  - target: {kind: Deployment, name: tenant-controller}
    patch: |-
      - {op: replace, path: /metadata/name, value: ballast}
      - {op: add, path: /spec/template/metadata/labels/ballast.dev~1cert-manager-sync, value: "true"}
      - {op: add, path: /spec/template/metadata/labels/ballast.dev~1policy-controller, value: "true"}
      - {op: add, path: /spec/template/spec/containers/-, value: {name: cert-manager-sync}}
      - {op: add, path: /spec/template/spec/containers/-, value: {name: policy-controller}}
replacements:
  - source: {kind: Deployment, name: cert-manager-sync, fieldPath: spec.template.spec.containers.0}
    targets:
      - select: {kind: Deployment, name: ballast}
        fieldPaths: [spec.template.spec.containers.1]
  - source: {kind: Deployment, name: policy-controller, fieldPath: spec.template.spec.containers.0}
    targets:
      - select: {kind: Deployment, name: ballast}
        fieldPaths: [spec.template.spec.containers.2]
