- apiVersion: v1
  kind: ConfigMap
  metadata: {name: settings, namespace: default, labels: {tier: web}}
  data: {replicas: "3", enabled: "true", motd: "one\ntwo", list: "[a, b]"}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: spare, namespace: default, labels: {tier: db}}
- apiVersion: v1
  kind: Secret
  metadata: {name: login, namespace: default}
  data: {password: aHVudGVyLXR3bw==, binary: /wCA/g==, pin: OTA0MjE3}
- apiVersion: v1
  kind: Node
  metadata: {name: infra, labels: {node-role.kubernetes.io/infra: "", node-role.kubernetes.io/worker: ""}}
- apiVersion: v1
  kind: Node
  metadata: {name: mixed, labels: {node-role.kubernetes.io/infra: "", node-role.kubernetes.io/storage: ""}}
