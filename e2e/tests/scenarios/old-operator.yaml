# Stands for a Helm release of the MinIO Operator: only names, labels and owners matter.
{apiVersion: v1, kind: Namespace, metadata: {name: minio-operator}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: minio-operator, name: minio-operator}
spec:
  replicas: 0
  selector: {matchLabels: {app: old}}
  template: {metadata: {labels: {app: old}}, spec: {containers: [{name: old, image: old}]}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: minio-operator, name: operator}, spec: {ports: [{port: 4221}]}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: minio-operator, name: sts}, spec: {ports: [{port: 4223}]}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: minio-operator, name: minio-operator}}
---
{apiVersion: v1, kind: Secret, metadata: {namespace: minio-operator, name: sts-tls}}
---
{apiVersion: v1, kind: Secret, metadata: {namespace: minio-operator, name: witness}}
---
{apiVersion: v1, kind: Secret, metadata: {namespace: minio-operator, name: release, labels: {owner: helm, name: operator}}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: minio-operator-role}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: minio-operator-binding}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: minio-operator-role}
