# What the MinIO Operator has made of the Tenant `main`. A shell writes the file that its helpers would.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Service
    metadata:
      name: main-hl
      ownerReferences: &tenant
        - {apiVersion: minio.min.io/v2, kind: Tenant, name: main, uid: $UID, controller: true, blockOwnerDeletion: true}
    spec:
      clusterIP: None
      publishNotReadyAddresses: true
      selector: &servers {v1.min.io/tenant: main}
      ports: [{name: https-minio, port: 9000}]
  - apiVersion: v1
    kind: Service
    metadata: {name: minio, ownerReferences: *tenant}
    spec: {selector: *servers, ports: [{name: https-minio, port: 443, targetPort: 9000}]}
  - apiVersion: v1
    kind: Service
    metadata: {name: main-console, ownerReferences: *tenant}
    spec: {selector: *servers, ports: [{name: https-console, port: 9443}]}
  - apiVersion: v1
    kind: Secret
    metadata: {name: main-tls, labels: *servers, ownerReferences: *tenant}
    stringData: {public.crt: $CERTIFICATE, private.key: $KEY}
  - apiVersion: v1
    kind: ServiceAccount
    metadata: {name: main-sa, ownerReferences: *tenant}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: {name: main-role, ownerReferences: *tenant}
    rules: [{apiGroups: [""], resources: [secrets], verbs: [get, list, watch]}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: main-binding, ownerReferences: *tenant}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: main-role}
    subjects: [{kind: ServiceAccount, name: main-sa}]
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: main-a
      labels: {v1.min.io/tenant: main, v1.min.io/pool: a, going: soon}
      ownerReferences: *tenant
    spec:
      replicas: 4
      serviceName: main-hl
      podManagementPolicy: Parallel
      selector:
        matchLabels: {v1.min.io/tenant: main, v1.min.io/pool: a, v1.min.io/console: main-console}
      template:
        metadata:
          labels: {v1.min.io/tenant: main, v1.min.io/pool: a, v1.min.io/console: main-console, going: soon}
          annotations: {min.io/revision: "0"}
        spec:
          serviceAccountName: main-sa
          securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000, runAsNonRoot: true}
          initContainers:
            - name: validate-arguments
              image: $HELPER_IMAGE
              args: [sh, -c, 'echo "$GENERATED$USERS" >/tmp/minio/config.env']
              env:
                - {name: USERS, value: $CREDENTIALS}
                - name: GENERATED
                  value: |
                    export MINIO_ARGS="https://main-a-{0...3}.main-hl.default.svc.cluster.local/export"
                    export MINIO_BROWSER="off"
                    export MINIO_DNS_CACHE_TTL="1s"
                    export MINIO_PROMETHEUS_JOB_ID="minio-job"
                    export MINIO_SERVER_URL="https://minio.default.svc.cluster.local:443"
                    export MINIO_UPDATE="on"
                    export MINIO_UPDATE_MINISIGN_PUBKEY="RWTx5Zr1tiHQLwG9keckT0c45M3AGeHD6IvimQHpyRywVWGbP1aVSGav"
              volumeMounts: [{name: cfg-vol, mountPath: /tmp/minio/}]
          containers:
            - name: minio
              image: $MINIO_IMAGE
              args: [server, --certs-dir, /tmp/certs, --console-address, ":9443"]
              env: [{name: MINIO_CONFIG_ENV_FILE, value: /tmp/minio/config.env}]
              volumeMounts:
                - {name: cfg-vol, mountPath: /tmp/minio/}
                - {name: data0, mountPath: /export}
                - {name: main-tls, mountPath: /tmp/certs}
            - name: sidecar
              image: $HELPER_IMAGE
              args: [sh, -c, "trap exit TERM; sleep 86400 & wait"]
              env: [{name: CLUSTER_DOMAIN, value: cluster.local}]
          volumes:
            - {name: cfg-vol, emptyDir: {}}
            - name: main-tls
              projected:
                sources:
                  - secret:
                      name: main-tls
                      items:
                        - {key: public.crt, path: public.crt}
                        - {key: private.key, path: private.key}
                        - {key: public.crt, path: CAs/public.crt}
      volumeClaimTemplates:
        - metadata: {name: data0}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
