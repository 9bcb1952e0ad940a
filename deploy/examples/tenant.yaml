# Four servers with one volume each, and TLS from the cluster's CA.
apiVersion: v1
kind: Namespace
metadata:
  name: storage
---
apiVersion: v1
kind: Secret
metadata:
  name: root-credentials
  namespace: storage
stringData:
  config.env: |
    export MINIO_ROOT_USER="admin"
    export MINIO_ROOT_PASSWORD="change-this-password"
---
apiVersion: minio.min.io/v2
kind: Tenant
metadata:
  name: main
  namespace: storage
spec:
  image: minio/minio:RELEASE.2025-01-20T14-49-07Z
  configuration:
    name: root-credentials
  env:
    # A replaced pod has a new address, and its peers find it sooner this way.
    - name: MINIO_DNS_CACHE_TTL
      value: 1s
  buckets:
    - name: reports
  pools:
    - name: pool-0
      servers: 4
      volumesPerServer: 1
      volumeClaimTemplate:
        metadata:
          name: data
        spec:
          accessModes: [ReadWriteOnce]
          resources:
            requests:
              storage: 10Gi
