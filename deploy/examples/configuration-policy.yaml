# Keeps a ConfigMap in every namespace whose name starts with "team-".
apiVersion: policy.open-cluster-management.io/v1
kind: ConfigurationPolicy
metadata:
  name: storage-endpoint
  namespace: ballast-system
spec:
  remediationAction: enforce
  pruneObjectBehavior: DeleteIfCreated
  namespaceSelector:
    include: ["team-*"]
  object-templates:
    - complianceType: musthave
      objectDefinition:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: storage
        data:
          endpoint: https://minio.storage.svc.cluster.local
