---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tenants.minio.min.io
spec:
  group: minio.min.io
  names:
    kind: Tenant
    plural: tenants
    shortNames:
    - tenant
    singular: tenant
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.currentState
      name: State
      type: string
    - jsonPath: .status.healthStatus
      name: Health
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v2
    schema:
      openAPIV3Schema:
        description: "A MinIO deployment: its servers, their volumes and their settings."
        properties:
          scheduler:
            description: The scheduler of the server and KES pods.
            properties:
              name:
                description: Its name.
                type: string
            type: object
          spec:
            properties:
              additionalVolumeMounts:
                description: Mounts that every container of the server pods gets.
                items:
                  properties:
                    mountPath:
                      type: string
                    mountPropagation:
                      type: string
                    name:
                      type: string
                    readOnly:
                      type: boolean
                    recursiveReadOnly:
                      type: string
                    subPath:
                      type: string
                    subPathExpr:
                      type: string
                  required:
                  - mountPath
                  - name
                  type: object
                type: array
              additionalVolumes:
                description: More volumes for the server pods.
                items:
                  properties:
                    awsElasticBlockStore:
                      properties:
                        fsType:
                          type: string
                        partition:
                          format: int32
                          type: integer
                        readOnly:
                          type: boolean
                        volumeID:
                          type: string
                      required:
                      - volumeID
                      type: object
                    azureDisk:
                      properties:
                        cachingMode:
                          type: string
                        diskName:
                          type: string
                        diskURI:
                          type: string
                        fsType:
                          type: string
                        kind:
                          type: string
                        readOnly:
                          type: boolean
                      required:
                      - diskName
                      - diskURI
                      type: object
                    azureFile:
                      properties:
                        readOnly:
                          type: boolean
                        secretName:
                          type: string
                        shareName:
                          type: string
                      required:
                      - secretName
                      - shareName
                      type: object
                    cephfs:
                      properties:
                        monitors:
                          items:
                            type: string
                          type: array
                        path:
                          type: string
                        readOnly:
                          type: boolean
                        secretFile:
                          type: string
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                        user:
                          type: string
                      required:
                      - monitors
                      type: object
                    cinder:
                      properties:
                        fsType:
                          type: string
                        readOnly:
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                        volumeID:
                          type: string
                      required:
                      - volumeID
                      type: object
                    configMap:
                      properties:
                        defaultMode:
                          format: int32
                          type: integer
                        items:
                          items:
                            properties:
                              key:
                                type: string
                              mode:
                                format: int32
                                type: integer
                              path:
                                type: string
                            required:
                            - key
                            - path
                            type: object
                          type: array
                        name:
                          type: string
                        optional:
                          type: boolean
                      type: object
                    csi:
                      properties:
                        driver:
                          type: string
                        fsType:
                          type: string
                        nodePublishSecretRef:
                          properties:
                            name:
                              type: string
                          type: object
                        readOnly:
                          type: boolean
                        volumeAttributes:
                          additionalProperties:
                            type: string
                          type: object
                      required:
                      - driver
                      type: object
                    downwardAPI:
                      properties:
                        defaultMode:
                          format: int32
                          type: integer
                        items:
                          items:
                            properties:
                              fieldRef:
                                properties:
                                  apiVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                                required:
                                - fieldPath
                                type: object
                              mode:
                                format: int32
                                type: integer
                              path:
                                type: string
                              resourceFieldRef:
                                properties:
                                  containerName:
                                    type: string
                                  divisor:
                                    nullable: true
                                    x-kubernetes-int-or-string: true
                                  resource:
                                    type: string
                                required:
                                - resource
                                type: object
                            required:
                            - path
                            type: object
                          type: array
                      type: object
                    emptyDir:
                      properties:
                        medium:
                          type: string
                        sizeLimit:
                          nullable: true
                          x-kubernetes-int-or-string: true
                      type: object
                    ephemeral:
                      properties:
                        volumeClaimTemplate:
                          properties:
                            metadata:
                              properties:
                                annotations:
                                  additionalProperties:
                                    type: string
                                  type: object
                                creationTimestamp:
                                  format: date-time
                                  type: string
                                deletionGracePeriodSeconds:
                                  format: int64
                                  type: integer
                                deletionTimestamp:
                                  format: date-time
                                  type: string
                                finalizers:
                                  items:
                                    type: string
                                  type: array
                                generateName:
                                  type: string
                                generation:
                                  format: int64
                                  type: integer
                                labels:
                                  additionalProperties:
                                    type: string
                                  type: object
                                managedFields:
                                  items:
                                    properties:
                                      apiVersion:
                                        type: string
                                      fieldsType:
                                        type: string
                                      fieldsV1:
                                        type: object
                                      manager:
                                        type: string
                                      operation:
                                        type: string
                                      subresource:
                                        type: string
                                      time:
                                        format: date-time
                                        type: string
                                    type: object
                                  type: array
                                name:
                                  type: string
                                namespace:
                                  type: string
                                ownerReferences:
                                  items:
                                    properties:
                                      apiVersion:
                                        type: string
                                      blockOwnerDeletion:
                                        type: boolean
                                      controller:
                                        type: boolean
                                      kind:
                                        type: string
                                      name:
                                        type: string
                                      uid:
                                        type: string
                                    required:
                                    - apiVersion
                                    - kind
                                    - uid
                                    type: object
                                  type: array
                                resourceVersion:
                                  type: string
                                selfLink:
                                  type: string
                                uid:
                                  type: string
                              type: object
                            spec:
                              properties:
                                accessModes:
                                  items:
                                    type: string
                                  type: array
                                dataSource:
                                  properties:
                                    apiGroup:
                                      type: string
                                    kind:
                                      type: string
                                    name:
                                      type: string
                                  required:
                                  - kind
                                  - name
                                  type: object
                                dataSourceRef:
                                  properties:
                                    apiGroup:
                                      type: string
                                    kind:
                                      type: string
                                    name:
                                      type: string
                                    namespace:
                                      type: string
                                  required:
                                  - kind
                                  - name
                                  type: object
                                resources:
                                  properties:
                                    limits:
                                      additionalProperties:
                                        x-kubernetes-int-or-string: true
                                      type: object
                                    requests:
                                      additionalProperties:
                                        x-kubernetes-int-or-string: true
                                      type: object
                                  type: object
                                selector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                storageClassName:
                                  type: string
                                volumeAttributesClassName:
                                  type: string
                                volumeMode:
                                  type: string
                                volumeName:
                                  type: string
                              type: object
                          required:
                          - spec
                          type: object
                      type: object
                    fc:
                      properties:
                        fsType:
                          type: string
                        lun:
                          format: int32
                          type: integer
                        readOnly:
                          type: boolean
                        targetWWNs:
                          items:
                            type: string
                          type: array
                        wwids:
                          items:
                            type: string
                          type: array
                      type: object
                    flexVolume:
                      properties:
                        driver:
                          type: string
                        fsType:
                          type: string
                        options:
                          additionalProperties:
                            type: string
                          type: object
                        readOnly:
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                      required:
                      - driver
                      type: object
                    flocker:
                      properties:
                        datasetName:
                          type: string
                        datasetUUID:
                          type: string
                      type: object
                    gcePersistentDisk:
                      properties:
                        fsType:
                          type: string
                        partition:
                          format: int32
                          type: integer
                        pdName:
                          type: string
                        readOnly:
                          type: boolean
                      required:
                      - pdName
                      type: object
                    gitRepo:
                      properties:
                        directory:
                          type: string
                        repository:
                          type: string
                        revision:
                          type: string
                      required:
                      - repository
                      type: object
                    glusterfs:
                      properties:
                        endpoints:
                          type: string
                        path:
                          type: string
                        readOnly:
                          type: boolean
                      required:
                      - endpoints
                      - path
                      type: object
                    hostPath:
                      properties:
                        path:
                          type: string
                        type:
                          type: string
                      required:
                      - path
                      type: object
                    image:
                      properties:
                        pullPolicy:
                          type: string
                        reference:
                          type: string
                      type: object
                    iscsi:
                      properties:
                        chapAuthDiscovery:
                          type: boolean
                        chapAuthSession:
                          type: boolean
                        fsType:
                          type: string
                        initiatorName:
                          type: string
                        iqn:
                          type: string
                        iscsiInterface:
                          type: string
                        lun:
                          format: int32
                          type: integer
                        portals:
                          items:
                            type: string
                          type: array
                        readOnly:
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                        targetPortal:
                          type: string
                      required:
                      - iqn
                      - lun
                      - targetPortal
                      type: object
                    name:
                      type: string
                    nfs:
                      properties:
                        path:
                          type: string
                        readOnly:
                          type: boolean
                        server:
                          type: string
                      required:
                      - path
                      - server
                      type: object
                    persistentVolumeClaim:
                      properties:
                        claimName:
                          type: string
                        readOnly:
                          type: boolean
                      required:
                      - claimName
                      type: object
                    photonPersistentDisk:
                      properties:
                        fsType:
                          type: string
                        pdID:
                          type: string
                      required:
                      - pdID
                      type: object
                    portworxVolume:
                      properties:
                        fsType:
                          type: string
                        readOnly:
                          type: boolean
                        volumeID:
                          type: string
                      required:
                      - volumeID
                      type: object
                    projected:
                      properties:
                        defaultMode:
                          format: int32
                          type: integer
                        sources:
                          items:
                            properties:
                              clusterTrustBundle:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                  path:
                                    type: string
                                  signerName:
                                    type: string
                                required:
                                - path
                                type: object
                              configMap:
                                properties:
                                  items:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        mode:
                                          format: int32
                                          type: integer
                                        path:
                                          type: string
                                      required:
                                      - key
                                      - path
                                      type: object
                                    type: array
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                type: object
                              downwardAPI:
                                properties:
                                  items:
                                    items:
                                      properties:
                                        fieldRef:
                                          properties:
                                            apiVersion:
                                              type: string
                                            fieldPath:
                                              type: string
                                          required:
                                          - fieldPath
                                          type: object
                                        mode:
                                          format: int32
                                          type: integer
                                        path:
                                          type: string
                                        resourceFieldRef:
                                          properties:
                                            containerName:
                                              type: string
                                            divisor:
                                              nullable: true
                                              x-kubernetes-int-or-string: true
                                            resource:
                                              type: string
                                          required:
                                          - resource
                                          type: object
                                      required:
                                      - path
                                      type: object
                                    type: array
                                type: object
                              secret:
                                properties:
                                  items:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        mode:
                                          format: int32
                                          type: integer
                                        path:
                                          type: string
                                      required:
                                      - key
                                      - path
                                      type: object
                                    type: array
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                type: object
                              serviceAccountToken:
                                properties:
                                  audience:
                                    type: string
                                  expirationSeconds:
                                    format: int64
                                    type: integer
                                  path:
                                    type: string
                                required:
                                - path
                                type: object
                            type: object
                          type: array
                      type: object
                    quobyte:
                      properties:
                        group:
                          type: string
                        readOnly:
                          type: boolean
                        registry:
                          type: string
                        tenant:
                          type: string
                        user:
                          type: string
                        volume:
                          type: string
                      required:
                      - registry
                      - volume
                      type: object
                    rbd:
                      properties:
                        fsType:
                          type: string
                        image:
                          type: string
                        keyring:
                          type: string
                        monitors:
                          items:
                            type: string
                          type: array
                        pool:
                          type: string
                        readOnly:
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                        user:
                          type: string
                      required:
                      - image
                      - monitors
                      type: object
                    scaleIO:
                      properties:
                        fsType:
                          type: string
                        gateway:
                          type: string
                        protectionDomain:
                          type: string
                        readOnly:
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                        sslEnabled:
                          type: boolean
                        storageMode:
                          type: string
                        storagePool:
                          type: string
                        system:
                          type: string
                        volumeName:
                          type: string
                      required:
                      - gateway
                      - secretRef
                      - system
                      type: object
                    secret:
                      properties:
                        defaultMode:
                          format: int32
                          type: integer
                        items:
                          items:
                            properties:
                              key:
                                type: string
                              mode:
                                format: int32
                                type: integer
                              path:
                                type: string
                            required:
                            - key
                            - path
                            type: object
                          type: array
                        optional:
                          type: boolean
                        secretName:
                          type: string
                      type: object
                    storageos:
                      properties:
                        fsType:
                          type: string
                        readOnly:
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                        volumeName:
                          type: string
                        volumeNamespace:
                          type: string
                      type: object
                    vsphereVolume:
                      properties:
                        fsType:
                          type: string
                        storagePolicyID:
                          type: string
                        storagePolicyName:
                          type: string
                        volumePath:
                          type: string
                      required:
                      - volumePath
                      type: object
                  required:
                  - name
                  type: object
                type: array
              buckets:
                description: Buckets to create if they are absent. They are never changed or deleted.
                items:
                  properties:
                    name:
                      description: The bucket's name.
                      type: string
                    objectLock:
                      description: Creates it with object locking.
                      type: boolean
                    region:
                      description: The bucket's region.
                      type: string
                  type: object
                type: array
              certConfig:
                description: More names for the automatic certificate.
                properties:
                  commonName:
                    description: The subject's name, after system:node:. It follows the same rule as dnsNames.
                    type: string
                  dnsNames:
                    description: >-
                      More names. One outside the Tenant's namespace needs the administrator's
                      consent.
                    items:
                      type: string
                    type: array
                  organizationName:
                    description: The subject's organisation. The default signer takes only system:nodes.
                    items:
                      type: string
                    type: array
                type: object
              certExpiryAlertThreshold:
                description: >-
                  Holds back the warning about an expiring certificate until fewer days than this
                  remain.
                format: int32
                nullable: true
                type: integer
              configuration:
                description: >-
                  A Secret whose key config.env sets the server's variables, the root credentials
                  among them.
                properties:
                  name:
                    description: Its name.
                    type: string
                type: object
              env:
                description: More variables for the server. config.env wins over these.
                items:
                  properties:
                    name:
                      type: string
                    value:
                      type: string
                    valueFrom:
                      properties:
                        configMapKeyRef:
                          properties:
                            key:
                              type: string
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - key
                          type: object
                        fieldRef:
                          properties:
                            apiVersion:
                              type: string
                            fieldPath:
                              type: string
                          required:
                          - fieldPath
                          type: object
                        resourceFieldRef:
                          properties:
                            containerName:
                              type: string
                            divisor:
                              nullable: true
                              x-kubernetes-int-or-string: true
                            resource:
                              type: string
                          required:
                          - resource
                          type: object
                        secretKeyRef:
                          properties:
                            key:
                              type: string
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - key
                          type: object
                      type: object
                  required:
                  - name
                  type: object
                type: array
              exposeServices:
                description: Chooses LoadBalancer or ClusterIP. Left out, a type that was set by hand stays.
                nullable: true
                properties:
                  console:
                    description: Makes the console's Service a LoadBalancer.
                    type: boolean
                  minio:
                    description: Makes the S3 Service a LoadBalancer.
                    type: boolean
                type: object
              externalCaCertSecret:
                description: CAs that the server trusts.
                items:
                  description: A Secret that holds a certificate.
                  properties:
                    name:
                      description: The Secret's name.
                      type: string
                    type:
                      description: "Chooses the keys to prefer: tls.crt and tls.key for kubernetes.io/tls, ca.crt too for cert-manager.io/v1, and otherwise public.crt and private.key."
                      type: string
                  required:
                  - name
                  type: object
                type: array
              externalCertSecret:
                description: >-
                  Server certificates with their keys. The server picks one by the name that a
                  client asks for.
                items:
                  description: A Secret that holds a certificate.
                  properties:
                    name:
                      description: The Secret's name.
                      type: string
                    type:
                      description: "Chooses the keys to prefer: tls.crt and tls.key for kubernetes.io/tls, ca.crt too for cert-manager.io/v1, and otherwise public.crt and private.key."
                      type: string
                  required:
                  - name
                  type: object
                type: array
              externalClientCertSecret:
                description: The certificate and key with which the server identifies itself to KES.
                nullable: true
                properties:
                  name:
                    description: The Secret's name.
                    type: string
                  type:
                    description: "Chooses the keys to prefer: tls.crt and tls.key for kubernetes.io/tls, ca.crt too for cert-manager.io/v1, and otherwise public.crt and private.key."
                    type: string
                required:
                - name
                type: object
              externalClientCertSecrets:
                description: More client certificates with their keys, mounted at /tmp/certs/client-N.
                items:
                  description: A Secret that holds a certificate.
                  properties:
                    name:
                      description: The Secret's name.
                      type: string
                    type:
                      description: "Chooses the keys to prefer: tls.crt and tls.key for kubernetes.io/tls, ca.crt too for cert-manager.io/v1, and otherwise public.crt and private.key."
                      type: string
                  required:
                  - name
                  type: object
                type: array
              features:
                description: Domains, bucket DNS and SFTP.
                properties:
                  bucketDNS:
                    description: Keeps a Service for each bucket, so that BUCKET.NAMESPACE.svc.DOMAIN reaches it.
                    type: boolean
                  domains:
                    description: The names under which the tenant is reached from outside.
                    properties:
                      console:
                        description: The console's name or URL.
                        type: string
                      minio:
                        description: Names or URLs of the S3 API. The first is the server's own URL.
                        items:
                          type: string
                        type: array
                    type: object
                  enableSFTP:
                    description: Serves SFTP on port 8022. It needs TLS.
                    type: boolean
                type: object
              image:
                description: The server's image. Left out, a running tenant keeps the one that it has.
                type: string
              imagePullPolicy:
                description: When to pull the server's image. By default IfNotPresent.
                type: string
              imagePullSecret:
                description: A Secret for pulling the server's and KES's images.
                properties:
                  name:
                    description: Its name.
                    type: string
                type: object
              initContainers:
                description: Init containers of the server pods.
                items:
                  properties:
                    args:
                      items:
                        type: string
                      type: array
                    command:
                      items:
                        type: string
                      type: array
                    env:
                      items:
                        properties:
                          name:
                            type: string
                          value:
                            type: string
                          valueFrom:
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - key
                                type: object
                              fieldRef:
                                properties:
                                  apiVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                                required:
                                - fieldPath
                                type: object
                              resourceFieldRef:
                                properties:
                                  containerName:
                                    type: string
                                  divisor:
                                    nullable: true
                                    x-kubernetes-int-or-string: true
                                  resource:
                                    type: string
                                required:
                                - resource
                                type: object
                              secretKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - key
                                type: object
                            type: object
                        required:
                        - name
                        type: object
                      type: array
                    envFrom:
                      items:
                        properties:
                          configMapRef:
                            properties:
                              name:
                                type: string
                              optional:
                                type: boolean
                            type: object
                          prefix:
                            type: string
                          secretRef:
                            properties:
                              name:
                                type: string
                              optional:
                                type: boolean
                            type: object
                        type: object
                      type: array
                    image:
                      type: string
                    imagePullPolicy:
                      type: string
                    lifecycle:
                      properties:
                        postStart:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                path:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            sleep:
                              properties:
                                seconds:
                                  format: int64
                                  type: integer
                              required:
                              - seconds
                              type: object
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                          type: object
                        preStop:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                path:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            sleep:
                              properties:
                                seconds:
                                  format: int64
                                  type: integer
                              required:
                              - seconds
                              type: object
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                          type: object
                        stopSignal:
                          type: string
                      type: object
                    livenessProbe:
                      properties:
                        exec:
                          properties:
                            command:
                              items:
                                type: string
                              type: array
                          type: object
                        failureThreshold:
                          format: int32
                          type: integer
                        grpc:
                          properties:
                            port:
                              format: int32
                              type: integer
                            service:
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
                          properties:
                            host:
                              type: string
                            httpHeaders:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                            path:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                            scheme:
                              type: string
                          required:
                          - port
                          type: object
                        initialDelaySeconds:
                          format: int32
                          type: integer
                        periodSeconds:
                          format: int32
                          type: integer
                        successThreshold:
                          format: int32
                          type: integer
                        tcpSocket:
                          properties:
                            host:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          format: int64
                          type: integer
                        timeoutSeconds:
                          format: int32
                          type: integer
                      type: object
                    name:
                      type: string
                    ports:
                      items:
                        properties:
                          containerPort:
                            format: int32
                            type: integer
                          hostIP:
                            type: string
                          hostPort:
                            format: int32
                            type: integer
                          name:
                            type: string
                          protocol:
                            type: string
                        required:
                        - containerPort
                        type: object
                      type: array
                    readinessProbe:
                      properties:
                        exec:
                          properties:
                            command:
                              items:
                                type: string
                              type: array
                          type: object
                        failureThreshold:
                          format: int32
                          type: integer
                        grpc:
                          properties:
                            port:
                              format: int32
                              type: integer
                            service:
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
                          properties:
                            host:
                              type: string
                            httpHeaders:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                            path:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                            scheme:
                              type: string
                          required:
                          - port
                          type: object
                        initialDelaySeconds:
                          format: int32
                          type: integer
                        periodSeconds:
                          format: int32
                          type: integer
                        successThreshold:
                          format: int32
                          type: integer
                        tcpSocket:
                          properties:
                            host:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          format: int64
                          type: integer
                        timeoutSeconds:
                          format: int32
                          type: integer
                      type: object
                    resizePolicy:
                      items:
                        properties:
                          resourceName:
                            type: string
                          restartPolicy:
                            type: string
                        required:
                        - resourceName
                        - restartPolicy
                        type: object
                      type: array
                    resources:
                      properties:
                        claims:
                          items:
                            properties:
                              name:
                                type: string
                              request:
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                        limits:
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                          type: object
                        requests:
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                          type: object
                      type: object
                    restartPolicy:
                      type: string
                    securityContext:
                      properties:
                        allowPrivilegeEscalation:
                          type: boolean
                        appArmorProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        capabilities:
                          properties:
                            add:
                              items:
                                type: string
                              type: array
                            drop:
                              items:
                                type: string
                              type: array
                          type: object
                        privileged:
                          type: boolean
                        procMount:
                          type: string
                        readOnlyRootFilesystem:
                          type: boolean
                        runAsGroup:
                          format: int64
                          type: integer
                        runAsNonRoot:
                          type: boolean
                        runAsUser:
                          format: int64
                          type: integer
                        seLinuxOptions:
                          properties:
                            level:
                              type: string
                            role:
                              type: string
                            type:
                              type: string
                            user:
                              type: string
                          type: object
                        seccompProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        windowsOptions:
                          properties:
                            gmsaCredentialSpec:
                              type: string
                            gmsaCredentialSpecName:
                              type: string
                            hostProcess:
                              type: boolean
                            runAsUserName:
                              type: string
                          type: object
                      type: object
                    startupProbe:
                      properties:
                        exec:
                          properties:
                            command:
                              items:
                                type: string
                              type: array
                          type: object
                        failureThreshold:
                          format: int32
                          type: integer
                        grpc:
                          properties:
                            port:
                              format: int32
                              type: integer
                            service:
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
                          properties:
                            host:
                              type: string
                            httpHeaders:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                            path:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                            scheme:
                              type: string
                          required:
                          - port
                          type: object
                        initialDelaySeconds:
                          format: int32
                          type: integer
                        periodSeconds:
                          format: int32
                          type: integer
                        successThreshold:
                          format: int32
                          type: integer
                        tcpSocket:
                          properties:
                            host:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          format: int64
                          type: integer
                        timeoutSeconds:
                          format: int32
                          type: integer
                      type: object
                    stdin:
                      type: boolean
                    stdinOnce:
                      type: boolean
                    terminationMessagePath:
                      type: string
                    terminationMessagePolicy:
                      type: string
                    tty:
                      type: boolean
                    volumeDevices:
                      items:
                        properties:
                          devicePath:
                            type: string
                          name:
                            type: string
                        required:
                        - devicePath
                        - name
                        type: object
                      type: array
                    volumeMounts:
                      items:
                        properties:
                          mountPath:
                            type: string
                          mountPropagation:
                            type: string
                          name:
                            type: string
                          readOnly:
                            type: boolean
                          recursiveReadOnly:
                            type: string
                          subPath:
                            type: string
                          subPathExpr:
                            type: string
                        required:
                        - mountPath
                        - name
                        type: object
                      type: array
                    workingDir:
                      type: string
                  required:
                  - name
                  type: object
                type: array
              kes:
                description: Runs KES, which holds the keys for encryption at rest.
                nullable: true
                properties:
                  affinity:
                    description: The pods' affinity. There is no default.
                    nullable: true
                    properties:
                      nodeAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                preference:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            properties:
                              nodeSelectorTerms:
                                items:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                type: array
                            required:
                            - nodeSelectorTerms
                            type: object
                        type: object
                      podAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                      podAntiAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                    type: object
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations of the pods.
                    type: object
                  clientCertSecret:
                    description: A Secret whose keys all appear in /tmp/kes, for mutual TLS with the key store.
                    nullable: true
                    properties:
                      name:
                        description: The Secret's name.
                        type: string
                      type:
                        description: "Chooses the keys to prefer: tls.crt and tls.key for kubernetes.io/tls, ca.crt too for cert-manager.io/v1, and otherwise public.crt and private.key."
                        type: string
                    required:
                    - name
                    type: object
                  containerSecurityContext:
                    description: Replaces the main container's default, which follows securityContext.
                    nullable: true
                    properties:
                      allowPrivilegeEscalation:
                        type: boolean
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      capabilities:
                        properties:
                          add:
                            items:
                              type: string
                            type: array
                          drop:
                            items:
                              type: string
                            type: array
                        type: object
                      privileged:
                        type: boolean
                      procMount:
                        type: string
                      readOnlyRootFilesystem:
                        type: boolean
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxOptions:
                        properties:
                          level:
                            type: string
                          role:
                            type: string
                          type:
                            type: string
                          user:
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            type: string
                          gmsaCredentialSpecName:
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            type: string
                        type: object
                    type: object
                  env:
                    description: KES's variables.
                    items:
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                        valueFrom:
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                            fieldRef:
                              properties:
                                apiVersion:
                                  type: string
                                fieldPath:
                                  type: string
                              required:
                              - fieldPath
                              type: object
                            resourceFieldRef:
                              properties:
                                containerName:
                                  type: string
                                divisor:
                                  nullable: true
                                  x-kubernetes-int-or-string: true
                                resource:
                                  type: string
                              required:
                              - resource
                              type: object
                            secretKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                          type: object
                      required:
                      - name
                      type: object
                    type: array
                  externalCertSecret:
                    description: KES's certificate and key. By default they come from the cluster's CA.
                    nullable: true
                    properties:
                      name:
                        description: The Secret's name.
                        type: string
                      type:
                        description: "Chooses the keys to prefer: tls.crt and tls.key for kubernetes.io/tls, ca.crt too for cert-manager.io/v1, and otherwise public.crt and private.key."
                        type: string
                    required:
                    - name
                    type: object
                  gcpCredentialSecretName:
                    description: >-
                      A Secret whose key config holds Google credentials. It needs
                      gcpWorkloadIdentityPool.
                    type: string
                  gcpWorkloadIdentityPool:
                    description: The audience of the token for Google. It needs gcpCredentialSecretName.
                    type: string
                  image:
                    description: KES's image. Left out, a running KES keeps the one that it has.
                    type: string
                  imagePullPolicy:
                    description: When to pull it. By default IfNotPresent.
                    type: string
                  kesSecret:
                    description: A Secret whose key server-config.yaml configures KES.
                    properties:
                      name:
                        description: Its name.
                        type: string
                    type: object
                  keyName:
                    description: The key that the server encrypts with. By default my-minio-key.
                    type: string
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels of the pods. They cannot replace the v1.min.io labels that selectors use.
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: Labels that the pods' nodes must have.
                    type: object
                  replicas:
                    description: How many pods. By default 2.
                    format: int32
                    type: integer
                  resources:
                    description: The main container's resources.
                    nullable: true
                    properties:
                      claims:
                        items:
                          properties:
                            name:
                              type: string
                            request:
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      limits:
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  securityContext:
                    description: >-
                      Replaces the default, which is user, group and fsGroup 1000. {} leaves them to
                      the platform.
                    nullable: true
                    properties:
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      fsGroup:
                        format: int64
                        type: integer
                      fsGroupChangePolicy:
                        type: string
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxChangePolicy:
                        type: string
                      seLinuxOptions:
                        properties:
                          level:
                            type: string
                          role:
                            type: string
                          type:
                            type: string
                          user:
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      supplementalGroups:
                        items:
                          format: int64
                          type: integer
                        type: array
                      supplementalGroupsPolicy:
                        type: string
                      sysctls:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            type: string
                          gmsaCredentialSpecName:
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            type: string
                        type: object
                    type: object
                  serviceAccountName:
                    description: KES's account.
                    type: string
                  tolerations:
                    description: The pods' tolerations.
                    items:
                      properties:
                        effect:
                          type: string
                        key:
                          type: string
                        operator:
                          type: string
                        tolerationSeconds:
                          format: int64
                          type: integer
                        value:
                          type: string
                      type: object
                    type: array
                  topologySpreadConstraints:
                    description: How the pods spread.
                    items:
                      properties:
                        labelSelector:
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                  values:
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              type: object
                          type: object
                        matchLabelKeys:
                          items:
                            type: string
                          type: array
                        maxSkew:
                          format: int32
                          type: integer
                        minDomains:
                          format: int32
                          type: integer
                        nodeAffinityPolicy:
                          type: string
                        nodeTaintsPolicy:
                          type: string
                        topologyKey:
                          type: string
                        whenUnsatisfiable:
                          type: string
                      required:
                      - maxSkew
                      - topologyKey
                      - whenUnsatisfiable
                      type: object
                    type: array
                required:
                - kesSecret
                type: object
              lifecycle:
                description: The server container's lifecycle hooks. By default it waits 2 s before it stops.
                nullable: true
                properties:
                  postStart:
                    properties:
                      exec:
                        properties:
                          command:
                            items:
                              type: string
                            type: array
                        type: object
                      httpGet:
                        properties:
                          host:
                            type: string
                          httpHeaders:
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                          path:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                          scheme:
                            type: string
                        required:
                        - port
                        type: object
                      sleep:
                        properties:
                          seconds:
                            format: int64
                            type: integer
                        required:
                        - seconds
                        type: object
                      tcpSocket:
                        properties:
                          host:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                        required:
                        - port
                        type: object
                    type: object
                  preStop:
                    properties:
                      exec:
                        properties:
                          command:
                            items:
                              type: string
                            type: array
                        type: object
                      httpGet:
                        properties:
                          host:
                            type: string
                          httpHeaders:
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                          path:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                          scheme:
                            type: string
                        required:
                        - port
                        type: object
                      sleep:
                        properties:
                          seconds:
                            format: int64
                            type: integer
                        required:
                        - seconds
                        type: object
                      tcpSocket:
                        properties:
                          host:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                        required:
                        - port
                        type: object
                    type: object
                  stopSignal:
                    type: string
                type: object
              liveness:
                description: The server container's liveness probe.
                nullable: true
                properties:
                  exec:
                    properties:
                      command:
                        items:
                          type: string
                        type: array
                    type: object
                  failureThreshold:
                    format: int32
                    type: integer
                  grpc:
                    properties:
                      port:
                        format: int32
                        type: integer
                      service:
                        type: string
                    required:
                    - port
                    type: object
                  httpGet:
                    properties:
                      host:
                        type: string
                      httpHeaders:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      path:
                        type: string
                      port:
                        x-kubernetes-int-or-string: true
                      scheme:
                        type: string
                    required:
                    - port
                    type: object
                  initialDelaySeconds:
                    format: int32
                    type: integer
                  periodSeconds:
                    format: int32
                    type: integer
                  successThreshold:
                    format: int32
                    type: integer
                  tcpSocket:
                    properties:
                      host:
                        type: string
                      port:
                        x-kubernetes-int-or-string: true
                    required:
                    - port
                    type: object
                  terminationGracePeriodSeconds:
                    format: int64
                    type: integer
                  timeoutSeconds:
                    format: int32
                    type: integer
                type: object
              logging:
                description: The form of the server's log.
                properties:
                  anonymous:
                    description: Hides sensitive names.
                    type: boolean
                  json:
                    description: Logs in JSON.
                    type: boolean
                  quiet:
                    description: Leaves out the start-up banner.
                    type: boolean
                type: object
              mountPath:
                description: Where the data volumes are mounted. By default /export. It cannot change.
                maxLength: 1024
                type: string
              podManagementPolicy:
                description: >-
                  OrderedReady or, by default, Parallel. It holds for pools that are created
                  afterwards.
                type: string
              pools:
                description: >-
                  Groups of servers. Add one to grow. One that is removed keeps running until it
                  is drained.
                items:
                  properties:
                    affinity:
                      description: The pods' affinity. There is no default.
                      nullable: true
                      properties:
                        nodeAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  preference:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchFields:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                    type: object
                                  weight:
                                    format: int32
                                    type: integer
                                required:
                                - preference
                                - weight
                                type: object
                              type: array
                            requiredDuringSchedulingIgnoredDuringExecution:
                              properties:
                                nodeSelectorTerms:
                                  items:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchFields:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                    type: object
                                  type: array
                              required:
                              - nodeSelectorTerms
                              type: object
                          type: object
                        podAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  podAffinityTerm:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      matchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                      mismatchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                      namespaceSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      namespaces:
                                        items:
                                          type: string
                                        type: array
                                      topologyKey:
                                        type: string
                                    required:
                                    - topologyKey
                                    type: object
                                  weight:
                                    format: int32
                                    type: integer
                                required:
                                - podAffinityTerm
                                - weight
                                type: object
                              type: array
                            requiredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                  matchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  mismatchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  namespaceSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                  namespaces:
                                    items:
                                      type: string
                                    type: array
                                  topologyKey:
                                    type: string
                                required:
                                - topologyKey
                                type: object
                              type: array
                          type: object
                        podAntiAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  podAffinityTerm:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      matchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                      mismatchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                      namespaceSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      namespaces:
                                        items:
                                          type: string
                                        type: array
                                      topologyKey:
                                        type: string
                                    required:
                                    - topologyKey
                                    type: object
                                  weight:
                                    format: int32
                                    type: integer
                                required:
                                - podAffinityTerm
                                - weight
                                type: object
                              type: array
                            requiredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                  matchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  mismatchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  namespaceSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                  namespaces:
                                    items:
                                      type: string
                                    type: array
                                  topologyKey:
                                    type: string
                                required:
                                - topologyKey
                                type: object
                              type: array
                          type: object
                      type: object
                    annotations:
                      additionalProperties:
                        type: string
                      description: Annotations of the pods.
                      type: object
                    containerSecurityContext:
                      description: Replaces the main container's default, which follows securityContext.
                      nullable: true
                      properties:
                        allowPrivilegeEscalation:
                          type: boolean
                        appArmorProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        capabilities:
                          properties:
                            add:
                              items:
                                type: string
                              type: array
                            drop:
                              items:
                                type: string
                              type: array
                          type: object
                        privileged:
                          type: boolean
                        procMount:
                          type: string
                        readOnlyRootFilesystem:
                          type: boolean
                        runAsGroup:
                          format: int64
                          type: integer
                        runAsNonRoot:
                          type: boolean
                        runAsUser:
                          format: int64
                          type: integer
                        seLinuxOptions:
                          properties:
                            level:
                              type: string
                            role:
                              type: string
                            type:
                              type: string
                            user:
                              type: string
                          type: object
                        seccompProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        windowsOptions:
                          properties:
                            gmsaCredentialSpec:
                              type: string
                            gmsaCredentialSpecName:
                              type: string
                            hostProcess:
                              type: boolean
                            runAsUserName:
                              type: string
                          type: object
                      type: object
                    labels:
                      additionalProperties:
                        type: string
                      description: Labels of the pods. They cannot replace the v1.min.io labels that selectors use.
                      type: object
                    name:
                      description: Part of the names of the StatefulSet, its pods and its volumes.
                      maxLength: 63
                      type: string
                    nodeSelector:
                      additionalProperties:
                        type: string
                      description: Labels that the pods' nodes must have.
                      type: object
                    resources:
                      description: The main container's resources.
                      nullable: true
                      properties:
                        claims:
                          items:
                            properties:
                              name:
                                type: string
                              request:
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                        limits:
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                          type: object
                        requests:
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                          type: object
                      type: object
                    runtimeClassName:
                      description: The pods' runtime class.
                      nullable: true
                      type: string
                    securityContext:
                      description: >-
                        Replaces the default, which is user, group and fsGroup 1000. {} leaves them to
                        the platform.
                      nullable: true
                      properties:
                        appArmorProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        fsGroup:
                          format: int64
                          type: integer
                        fsGroupChangePolicy:
                          type: string
                        runAsGroup:
                          format: int64
                          type: integer
                        runAsNonRoot:
                          type: boolean
                        runAsUser:
                          format: int64
                          type: integer
                        seLinuxChangePolicy:
                          type: string
                        seLinuxOptions:
                          properties:
                            level:
                              type: string
                            role:
                              type: string
                            type:
                              type: string
                            user:
                              type: string
                          type: object
                        seccompProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        supplementalGroups:
                          items:
                            format: int64
                            type: integer
                          type: array
                        supplementalGroupsPolicy:
                          type: string
                        sysctls:
                          items:
                            properties:
                              name:
                                type: string
                              value:
                                type: string
                            required:
                            - name
                            - value
                            type: object
                          type: array
                        windowsOptions:
                          properties:
                            gmsaCredentialSpec:
                              type: string
                            gmsaCredentialSpecName:
                              type: string
                            hostProcess:
                              type: boolean
                            runAsUserName:
                              type: string
                          type: object
                      type: object
                    servers:
                      description: How many pods. It cannot change.
                      format: int32
                      type: integer
                      x-kubernetes-validations:
                      - message: servers is immutable; add a pool to grow
                        rule: self == oldSelf
                    terminationGracePeriodSeconds:
                      description: How long a server may take to stop.
                      format: int64
                      nullable: true
                      type: integer
                    tolerations:
                      description: The pods' tolerations.
                      items:
                        properties:
                          effect:
                            type: string
                          key:
                            type: string
                          operator:
                            type: string
                          tolerationSeconds:
                            format: int64
                            type: integer
                          value:
                            type: string
                        type: object
                      type: array
                    topologySpreadConstraints:
                      description: How the pods spread.
                      items:
                        properties:
                          labelSelector:
                            properties:
                              matchExpressions:
                                items:
                                  properties:
                                    key:
                                      type: string
                                    operator:
                                      type: string
                                    values:
                                      items:
                                        type: string
                                      type: array
                                  required:
                                  - key
                                  - operator
                                  type: object
                                type: array
                              matchLabels:
                                additionalProperties:
                                  type: string
                                type: object
                            type: object
                          matchLabelKeys:
                            items:
                              type: string
                            type: array
                          maxSkew:
                            format: int32
                            type: integer
                          minDomains:
                            format: int32
                            type: integer
                          nodeAffinityPolicy:
                            type: string
                          nodeTaintsPolicy:
                            type: string
                          topologyKey:
                            type: string
                          whenUnsatisfiable:
                            type: string
                        required:
                        - maxSkew
                        - topologyKey
                        - whenUnsatisfiable
                        type: object
                      type: array
                    volumeClaimTemplate:
                      description: >-
                        The claim for each volume. Raising its storage request grows the existing
                        volumes.
                      properties:
                        apiVersion:
                          description: Not used.
                          nullable: true
                          type: string
                        kind:
                          description: Not used.
                          nullable: true
                          type: string
                        metadata:
                          description: The claims' name, labels and annotations.
                          properties:
                            annotations:
                              additionalProperties:
                                type: string
                              description: The claims' annotations.
                              type: object
                            finalizers:
                              description: The claims' finalizers.
                              items:
                                type: string
                              type: array
                            labels:
                              additionalProperties:
                                type: string
                              description: The claims' labels.
                              type: object
                            name:
                              description: The start of the claims' names.
                              maxLength: 253
                              type: string
                            namespace:
                              description: Not used.
                              nullable: true
                              type: string
                          type: object
                        spec:
                          description: What to claim.
                          properties:
                            accessModes:
                              items:
                                type: string
                              type: array
                            dataSource:
                              properties:
                                apiGroup:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            dataSourceRef:
                              properties:
                                apiGroup:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                                namespace:
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            resources:
                              properties:
                                limits:
                                  additionalProperties:
                                    x-kubernetes-int-or-string: true
                                  type: object
                                requests:
                                  additionalProperties:
                                    x-kubernetes-int-or-string: true
                                  type: object
                              type: object
                            selector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                            storageClassName:
                              type: string
                            volumeAttributesClassName:
                              type: string
                            volumeMode:
                              type: string
                            volumeName:
                              type: string
                          type: object
                        status:
                          description: Not used.
                          nullable: true
                          properties:
                            accessModes:
                              items:
                                type: string
                              type: array
                            allocatedResourceStatuses:
                              additionalProperties:
                                type: string
                              type: object
                            allocatedResources:
                              additionalProperties:
                                x-kubernetes-int-or-string: true
                              type: object
                            capacity:
                              additionalProperties:
                                x-kubernetes-int-or-string: true
                              type: object
                            conditions:
                              items:
                                properties:
                                  lastProbeTime:
                                    format: date-time
                                    type: string
                                  lastTransitionTime:
                                    format: date-time
                                    type: string
                                  message:
                                    type: string
                                  reason:
                                    type: string
                                  status:
                                    type: string
                                  type:
                                    type: string
                                required:
                                - status
                                - type
                                type: object
                              type: array
                            currentVolumeAttributesClassName:
                              type: string
                            modifyVolumeStatus:
                              properties:
                                status:
                                  type: string
                                targetVolumeAttributesClassName:
                                  type: string
                              required:
                              - status
                              type: object
                            phase:
                              type: string
                          type: object
                      type: object
                    volumesPerServer:
                      description: How many volumes each pod has. It cannot change.
                      format: int32
                      type: integer
                      x-kubernetes-validations:
                      - message: volumesPerServer is immutable; add a pool to grow
                        rule: self == oldSelf
                  required:
                  - name
                  - servers
                  - volumeClaimTemplate
                  - volumesPerServer
                  type: object
                  x-kubernetes-validations:
                  - message: "volumeClaimTemplate.metadata.name cannot change: it finds the pool's volumes"
                    rule: "(has(self.volumeClaimTemplate.metadata) && has(self.volumeClaimTemplate.metadata.name) ? self.volumeClaimTemplate.metadata.name : '') == (has(oldSelf.volumeClaimTemplate.metadata) && has(oldSelf.volumeClaimTemplate.metadata.name) ? oldSelf.volumeClaimTemplate.metadata.name : '')"
                maxItems: 128
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
                x-kubernetes-validations:
                - message: "a pool cannot be renamed: its name finds its volumes. To replace one, add the new pool first and remove the old one in a later edit"
                  rule: >-
                    oldSelf.all(old, self.exists(new, new.name == old.name)) || self.all(new,
                    oldSelf.exists(old, old.name == new.name))
                - message: a pool of one server with one volume cannot be combined with other pools
                  rule: size(self) == 1 || self.all(pool, pool.servers > 1 || pool.volumesPerServer > 1)
              poolsMetadata:
                description: Labels and annotations of every pool's StatefulSet and pods. A pool's own win.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations.
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels. They cannot replace the v1.min.io labels that selectors use.
                    type: object
                type: object
              priorityClassName:
                description: The server pods' priority class.
                type: string
              prometheusOperator:
                description: Creates a PodMonitor, with which the Prometheus Operator scrapes the tenant.
                type: boolean
              prometheusOperatorScrapeMetricsPaths:
                description: The paths to scrape. By default /minio/v2/metrics/cluster.
                items:
                  type: string
                type: array
              readiness:
                description: The server container's readiness probe. By default the port must answer.
                nullable: true
                properties:
                  exec:
                    properties:
                      command:
                        items:
                          type: string
                        type: array
                    type: object
                  failureThreshold:
                    format: int32
                    type: integer
                  grpc:
                    properties:
                      port:
                        format: int32
                        type: integer
                      service:
                        type: string
                    required:
                    - port
                    type: object
                  httpGet:
                    properties:
                      host:
                        type: string
                      httpHeaders:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      path:
                        type: string
                      port:
                        x-kubernetes-int-or-string: true
                      scheme:
                        type: string
                    required:
                    - port
                    type: object
                  initialDelaySeconds:
                    format: int32
                    type: integer
                  periodSeconds:
                    format: int32
                    type: integer
                  successThreshold:
                    format: int32
                    type: integer
                  tcpSocket:
                    properties:
                      host:
                        type: string
                      port:
                        x-kubernetes-int-or-string: true
                    required:
                    - port
                    type: object
                  terminationGracePeriodSeconds:
                    format: int64
                    type: integer
                  timeoutSeconds:
                    format: int32
                    type: integer
                type: object
              requestAutoCert:
                description: Gets a server certificate from the cluster's CA. By default true.
                nullable: true
                type: boolean
              serviceAccountName:
                description: >-
                  The servers' account, which is created if it is absent. By default NAME-sa,
                  with no token.
                type: string
              serviceMetadata:
                description: Labels and annotations of the Services.
                properties:
                  consoleServiceAnnotations:
                    additionalProperties:
                      type: string
                    description: Annotations of the console's Service.
                    type: object
                  consoleServiceLabels:
                    additionalProperties:
                      type: string
                    description: Labels of the console's Service.
                    type: object
                  kesServiceAnnotations:
                    additionalProperties:
                      type: string
                    description: Annotations of KES's Service.
                    type: object
                  kesServiceLabels:
                    additionalProperties:
                      type: string
                    description: Labels of KES's Service.
                    type: object
                  minioServiceAnnotations:
                    additionalProperties:
                      type: string
                    description: Annotations of the S3 Service.
                    type: object
                  minioServiceLabels:
                    additionalProperties:
                      type: string
                    description: Labels of the S3 Service.
                    type: object
                type: object
              sideCars:
                description: More containers for the server pods.
                properties:
                  containers:
                    description: The containers.
                    items:
                      properties:
                        args:
                          items:
                            type: string
                          type: array
                        command:
                          items:
                            type: string
                          type: array
                        env:
                          items:
                            properties:
                              name:
                                type: string
                              value:
                                type: string
                              valueFrom:
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        type: string
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - key
                                    type: object
                                  fieldRef:
                                    properties:
                                      apiVersion:
                                        type: string
                                      fieldPath:
                                        type: string
                                    required:
                                    - fieldPath
                                    type: object
                                  resourceFieldRef:
                                    properties:
                                      containerName:
                                        type: string
                                      divisor:
                                        nullable: true
                                        x-kubernetes-int-or-string: true
                                      resource:
                                        type: string
                                    required:
                                    - resource
                                    type: object
                                  secretKeyRef:
                                    properties:
                                      key:
                                        type: string
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - key
                                    type: object
                                type: object
                            required:
                            - name
                            type: object
                          type: array
                        envFrom:
                          items:
                            properties:
                              configMapRef:
                                properties:
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                type: object
                              prefix:
                                type: string
                              secretRef:
                                properties:
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                type: object
                            type: object
                          type: array
                        image:
                          type: string
                        imagePullPolicy:
                          type: string
                        lifecycle:
                          properties:
                            postStart:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                httpGet:
                                  properties:
                                    host:
                                      type: string
                                    httpHeaders:
                                      items:
                                        properties:
                                          name:
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      type: array
                                    path:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                    scheme:
                                      type: string
                                  required:
                                  - port
                                  type: object
                                sleep:
                                  properties:
                                    seconds:
                                      format: int64
                                      type: integer
                                  required:
                                  - seconds
                                  type: object
                                tcpSocket:
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                              type: object
                            preStop:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                httpGet:
                                  properties:
                                    host:
                                      type: string
                                    httpHeaders:
                                      items:
                                        properties:
                                          name:
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      type: array
                                    path:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                    scheme:
                                      type: string
                                  required:
                                  - port
                                  type: object
                                sleep:
                                  properties:
                                    seconds:
                                      format: int64
                                      type: integer
                                  required:
                                  - seconds
                                  type: object
                                tcpSocket:
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                              type: object
                            stopSignal:
                              type: string
                          type: object
                        livenessProbe:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            failureThreshold:
                              format: int32
                              type: integer
                            grpc:
                              properties:
                                port:
                                  format: int32
                                  type: integer
                                service:
                                  type: string
                              required:
                              - port
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                path:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            initialDelaySeconds:
                              format: int32
                              type: integer
                            periodSeconds:
                              format: int32
                              type: integer
                            successThreshold:
                              format: int32
                              type: integer
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                            terminationGracePeriodSeconds:
                              format: int64
                              type: integer
                            timeoutSeconds:
                              format: int32
                              type: integer
                          type: object
                        name:
                          type: string
                        ports:
                          items:
                            properties:
                              containerPort:
                                format: int32
                                type: integer
                              hostIP:
                                type: string
                              hostPort:
                                format: int32
                                type: integer
                              name:
                                type: string
                              protocol:
                                type: string
                            required:
                            - containerPort
                            type: object
                          type: array
                        readinessProbe:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            failureThreshold:
                              format: int32
                              type: integer
                            grpc:
                              properties:
                                port:
                                  format: int32
                                  type: integer
                                service:
                                  type: string
                              required:
                              - port
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                path:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            initialDelaySeconds:
                              format: int32
                              type: integer
                            periodSeconds:
                              format: int32
                              type: integer
                            successThreshold:
                              format: int32
                              type: integer
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                            terminationGracePeriodSeconds:
                              format: int64
                              type: integer
                            timeoutSeconds:
                              format: int32
                              type: integer
                          type: object
                        resizePolicy:
                          items:
                            properties:
                              resourceName:
                                type: string
                              restartPolicy:
                                type: string
                            required:
                            - resourceName
                            - restartPolicy
                            type: object
                          type: array
                        resources:
                          properties:
                            claims:
                              items:
                                properties:
                                  name:
                                    type: string
                                  request:
                                    type: string
                                required:
                                - name
                                type: object
                              type: array
                            limits:
                              additionalProperties:
                                x-kubernetes-int-or-string: true
                              type: object
                            requests:
                              additionalProperties:
                                x-kubernetes-int-or-string: true
                              type: object
                          type: object
                        restartPolicy:
                          type: string
                        securityContext:
                          properties:
                            allowPrivilegeEscalation:
                              type: boolean
                            appArmorProfile:
                              properties:
                                localhostProfile:
                                  type: string
                                type:
                                  type: string
                              required:
                              - type
                              type: object
                            capabilities:
                              properties:
                                add:
                                  items:
                                    type: string
                                  type: array
                                drop:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            privileged:
                              type: boolean
                            procMount:
                              type: string
                            readOnlyRootFilesystem:
                              type: boolean
                            runAsGroup:
                              format: int64
                              type: integer
                            runAsNonRoot:
                              type: boolean
                            runAsUser:
                              format: int64
                              type: integer
                            seLinuxOptions:
                              properties:
                                level:
                                  type: string
                                role:
                                  type: string
                                type:
                                  type: string
                                user:
                                  type: string
                              type: object
                            seccompProfile:
                              properties:
                                localhostProfile:
                                  type: string
                                type:
                                  type: string
                              required:
                              - type
                              type: object
                            windowsOptions:
                              properties:
                                gmsaCredentialSpec:
                                  type: string
                                gmsaCredentialSpecName:
                                  type: string
                                hostProcess:
                                  type: boolean
                                runAsUserName:
                                  type: string
                              type: object
                          type: object
                        startupProbe:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            failureThreshold:
                              format: int32
                              type: integer
                            grpc:
                              properties:
                                port:
                                  format: int32
                                  type: integer
                                service:
                                  type: string
                              required:
                              - port
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                path:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            initialDelaySeconds:
                              format: int32
                              type: integer
                            periodSeconds:
                              format: int32
                              type: integer
                            successThreshold:
                              format: int32
                              type: integer
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                            terminationGracePeriodSeconds:
                              format: int64
                              type: integer
                            timeoutSeconds:
                              format: int32
                              type: integer
                          type: object
                        stdin:
                          type: boolean
                        stdinOnce:
                          type: boolean
                        terminationMessagePath:
                          type: string
                        terminationMessagePolicy:
                          type: string
                        tty:
                          type: boolean
                        volumeDevices:
                          items:
                            properties:
                              devicePath:
                                type: string
                              name:
                                type: string
                            required:
                            - devicePath
                            - name
                            type: object
                          type: array
                        volumeMounts:
                          items:
                            properties:
                              mountPath:
                                type: string
                              mountPropagation:
                                type: string
                              name:
                                type: string
                              readOnly:
                                type: boolean
                              recursiveReadOnly:
                                type: string
                              subPath:
                                type: string
                              subPathExpr:
                                type: string
                            required:
                            - mountPath
                            - name
                            type: object
                          type: array
                        workingDir:
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  resources:
                    description: Sized the MinIO Operator's helper containers. There are none here.
                    nullable: true
                    properties:
                      claims:
                        items:
                          properties:
                            name:
                              type: string
                            request:
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      limits:
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  volumeClaimTemplates:
                    description: Claims for them. They hold for pools that are created afterwards.
                    items:
                      properties:
                        apiVersion:
                          description: Not used.
                          nullable: true
                          type: string
                        kind:
                          description: Not used.
                          nullable: true
                          type: string
                        metadata:
                          description: The claims' name, labels and annotations.
                          properties:
                            annotations:
                              additionalProperties:
                                type: string
                              description: The claims' annotations.
                              type: object
                            finalizers:
                              description: The claims' finalizers.
                              items:
                                type: string
                              type: array
                            labels:
                              additionalProperties:
                                type: string
                              description: The claims' labels.
                              type: object
                            name:
                              description: The start of the claims' names.
                              maxLength: 253
                              type: string
                            namespace:
                              description: Not used.
                              nullable: true
                              type: string
                          type: object
                        spec:
                          description: What to claim.
                          properties:
                            accessModes:
                              items:
                                type: string
                              type: array
                            dataSource:
                              properties:
                                apiGroup:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            dataSourceRef:
                              properties:
                                apiGroup:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                                namespace:
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            resources:
                              properties:
                                limits:
                                  additionalProperties:
                                    x-kubernetes-int-or-string: true
                                  type: object
                                requests:
                                  additionalProperties:
                                    x-kubernetes-int-or-string: true
                                  type: object
                              type: object
                            selector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                            storageClassName:
                              type: string
                            volumeAttributesClassName:
                              type: string
                            volumeMode:
                              type: string
                            volumeName:
                              type: string
                          type: object
                        status:
                          description: Not used.
                          nullable: true
                          properties:
                            accessModes:
                              items:
                                type: string
                              type: array
                            allocatedResourceStatuses:
                              additionalProperties:
                                type: string
                              type: object
                            allocatedResources:
                              additionalProperties:
                                x-kubernetes-int-or-string: true
                              type: object
                            capacity:
                              additionalProperties:
                                x-kubernetes-int-or-string: true
                              type: object
                            conditions:
                              items:
                                properties:
                                  lastProbeTime:
                                    format: date-time
                                    type: string
                                  lastTransitionTime:
                                    format: date-time
                                    type: string
                                  message:
                                    type: string
                                  reason:
                                    type: string
                                  status:
                                    type: string
                                  type:
                                    type: string
                                required:
                                - status
                                - type
                                type: object
                              type: array
                            currentVolumeAttributesClassName:
                              type: string
                            modifyVolumeStatus:
                              properties:
                                status:
                                  type: string
                                targetVolumeAttributesClassName:
                                  type: string
                              required:
                              - status
                              type: object
                            phase:
                              type: string
                          type: object
                      type: object
                    type: array
                  volumes:
                    description: Volumes for them.
                    items:
                      properties:
                        awsElasticBlockStore:
                          properties:
                            fsType:
                              type: string
                            partition:
                              format: int32
                              type: integer
                            readOnly:
                              type: boolean
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        azureDisk:
                          properties:
                            cachingMode:
                              type: string
                            diskName:
                              type: string
                            diskURI:
                              type: string
                            fsType:
                              type: string
                            kind:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - diskName
                          - diskURI
                          type: object
                        azureFile:
                          properties:
                            readOnly:
                              type: boolean
                            secretName:
                              type: string
                            shareName:
                              type: string
                          required:
                          - secretName
                          - shareName
                          type: object
                        cephfs:
                          properties:
                            monitors:
                              items:
                                type: string
                              type: array
                            path:
                              type: string
                            readOnly:
                              type: boolean
                            secretFile:
                              type: string
                            secretRef:
                              properties:
                                name:
                                  type: string
                              type: object
                            user:
                              type: string
                          required:
                          - monitors
                          type: object
                        cinder:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              type: object
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        configMap:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  key:
                                    type: string
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                required:
                                - key
                                - path
                                type: object
                              type: array
                            name:
                              type: string
                            optional:
                              type: boolean
                          type: object
                        csi:
                          properties:
                            driver:
                              type: string
                            fsType:
                              type: string
                            nodePublishSecretRef:
                              properties:
                                name:
                                  type: string
                              type: object
                            readOnly:
                              type: boolean
                            volumeAttributes:
                              additionalProperties:
                                type: string
                              type: object
                          required:
                          - driver
                          type: object
                        downwardAPI:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  fieldRef:
                                    properties:
                                      apiVersion:
                                        type: string
                                      fieldPath:
                                        type: string
                                    required:
                                    - fieldPath
                                    type: object
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                  resourceFieldRef:
                                    properties:
                                      containerName:
                                        type: string
                                      divisor:
                                        nullable: true
                                        x-kubernetes-int-or-string: true
                                      resource:
                                        type: string
                                    required:
                                    - resource
                                    type: object
                                required:
                                - path
                                type: object
                              type: array
                          type: object
                        emptyDir:
                          properties:
                            medium:
                              type: string
                            sizeLimit:
                              nullable: true
                              x-kubernetes-int-or-string: true
                          type: object
                        ephemeral:
                          properties:
                            volumeClaimTemplate:
                              properties:
                                metadata:
                                  properties:
                                    annotations:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    creationTimestamp:
                                      format: date-time
                                      type: string
                                    deletionGracePeriodSeconds:
                                      format: int64
                                      type: integer
                                    deletionTimestamp:
                                      format: date-time
                                      type: string
                                    finalizers:
                                      items:
                                        type: string
                                      type: array
                                    generateName:
                                      type: string
                                    generation:
                                      format: int64
                                      type: integer
                                    labels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    managedFields:
                                      items:
                                        properties:
                                          apiVersion:
                                            type: string
                                          fieldsType:
                                            type: string
                                          fieldsV1:
                                            type: object
                                          manager:
                                            type: string
                                          operation:
                                            type: string
                                          subresource:
                                            type: string
                                          time:
                                            format: date-time
                                            type: string
                                        type: object
                                      type: array
                                    name:
                                      type: string
                                    namespace:
                                      type: string
                                    ownerReferences:
                                      items:
                                        properties:
                                          apiVersion:
                                            type: string
                                          blockOwnerDeletion:
                                            type: boolean
                                          controller:
                                            type: boolean
                                          kind:
                                            type: string
                                          name:
                                            type: string
                                          uid:
                                            type: string
                                        required:
                                        - apiVersion
                                        - kind
                                        - uid
                                        type: object
                                      type: array
                                    resourceVersion:
                                      type: string
                                    selfLink:
                                      type: string
                                    uid:
                                      type: string
                                  type: object
                                spec:
                                  properties:
                                    accessModes:
                                      items:
                                        type: string
                                      type: array
                                    dataSource:
                                      properties:
                                        apiGroup:
                                          type: string
                                        kind:
                                          type: string
                                        name:
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                    dataSourceRef:
                                      properties:
                                        apiGroup:
                                          type: string
                                        kind:
                                          type: string
                                        name:
                                          type: string
                                        namespace:
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                    resources:
                                      properties:
                                        limits:
                                          additionalProperties:
                                            x-kubernetes-int-or-string: true
                                          type: object
                                        requests:
                                          additionalProperties:
                                            x-kubernetes-int-or-string: true
                                          type: object
                                      type: object
                                    selector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    storageClassName:
                                      type: string
                                    volumeAttributesClassName:
                                      type: string
                                    volumeMode:
                                      type: string
                                    volumeName:
                                      type: string
                                  type: object
                              required:
                              - spec
                              type: object
                          type: object
                        fc:
                          properties:
                            fsType:
                              type: string
                            lun:
                              format: int32
                              type: integer
                            readOnly:
                              type: boolean
                            targetWWNs:
                              items:
                                type: string
                              type: array
                            wwids:
                              items:
                                type: string
                              type: array
                          type: object
                        flexVolume:
                          properties:
                            driver:
                              type: string
                            fsType:
                              type: string
                            options:
                              additionalProperties:
                                type: string
                              type: object
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              type: object
                          required:
                          - driver
                          type: object
                        flocker:
                          properties:
                            datasetName:
                              type: string
                            datasetUUID:
                              type: string
                          type: object
                        gcePersistentDisk:
                          properties:
                            fsType:
                              type: string
                            partition:
                              format: int32
                              type: integer
                            pdName:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - pdName
                          type: object
                        gitRepo:
                          properties:
                            directory:
                              type: string
                            repository:
                              type: string
                            revision:
                              type: string
                          required:
                          - repository
                          type: object
                        glusterfs:
                          properties:
                            endpoints:
                              type: string
                            path:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - endpoints
                          - path
                          type: object
                        hostPath:
                          properties:
                            path:
                              type: string
                            type:
                              type: string
                          required:
                          - path
                          type: object
                        image:
                          properties:
                            pullPolicy:
                              type: string
                            reference:
                              type: string
                          type: object
                        iscsi:
                          properties:
                            chapAuthDiscovery:
                              type: boolean
                            chapAuthSession:
                              type: boolean
                            fsType:
                              type: string
                            initiatorName:
                              type: string
                            iqn:
                              type: string
                            iscsiInterface:
                              type: string
                            lun:
                              format: int32
                              type: integer
                            portals:
                              items:
                                type: string
                              type: array
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              type: object
                            targetPortal:
                              type: string
                          required:
                          - iqn
                          - lun
                          - targetPortal
                          type: object
                        name:
                          type: string
                        nfs:
                          properties:
                            path:
                              type: string
                            readOnly:
                              type: boolean
                            server:
                              type: string
                          required:
                          - path
                          - server
                          type: object
                        persistentVolumeClaim:
                          properties:
                            claimName:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - claimName
                          type: object
                        photonPersistentDisk:
                          properties:
                            fsType:
                              type: string
                            pdID:
                              type: string
                          required:
                          - pdID
                          type: object
                        portworxVolume:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        projected:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            sources:
                              items:
                                properties:
                                  clusterTrustBundle:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                      path:
                                        type: string
                                      signerName:
                                        type: string
                                    required:
                                    - path
                                    type: object
                                  configMap:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                          required:
                                          - key
                                          - path
                                          type: object
                                        type: array
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    type: object
                                  downwardAPI:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            fieldRef:
                                              properties:
                                                apiVersion:
                                                  type: string
                                                fieldPath:
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                            resourceFieldRef:
                                              properties:
                                                containerName:
                                                  type: string
                                                divisor:
                                                  nullable: true
                                                  x-kubernetes-int-or-string: true
                                                resource:
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                          required:
                                          - path
                                          type: object
                                        type: array
                                    type: object
                                  secret:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                          required:
                                          - key
                                          - path
                                          type: object
                                        type: array
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    type: object
                                  serviceAccountToken:
                                    properties:
                                      audience:
                                        type: string
                                      expirationSeconds:
                                        format: int64
                                        type: integer
                                      path:
                                        type: string
                                    required:
                                    - path
                                    type: object
                                type: object
                              type: array
                          type: object
                        quobyte:
                          properties:
                            group:
                              type: string
                            readOnly:
                              type: boolean
                            registry:
                              type: string
                            tenant:
                              type: string
                            user:
                              type: string
                            volume:
                              type: string
                          required:
                          - registry
                          - volume
                          type: object
                        rbd:
                          properties:
                            fsType:
                              type: string
                            image:
                              type: string
                            keyring:
                              type: string
                            monitors:
                              items:
                                type: string
                              type: array
                            pool:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              type: object
                            user:
                              type: string
                          required:
                          - image
                          - monitors
                          type: object
                        scaleIO:
                          properties:
                            fsType:
                              type: string
                            gateway:
                              type: string
                            protectionDomain:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              type: object
                            sslEnabled:
                              type: boolean
                            storageMode:
                              type: string
                            storagePool:
                              type: string
                            system:
                              type: string
                            volumeName:
                              type: string
                          required:
                          - gateway
                          - secretRef
                          - system
                          type: object
                        secret:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  key:
                                    type: string
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                required:
                                - key
                                - path
                                type: object
                              type: array
                            optional:
                              type: boolean
                            secretName:
                              type: string
                          type: object
                        storageos:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              type: object
                            volumeName:
                              type: string
                            volumeNamespace:
                              type: string
                          type: object
                        vsphereVolume:
                          properties:
                            fsType:
                              type: string
                            storagePolicyID:
                              type: string
                            storagePolicyName:
                              type: string
                            volumePath:
                              type: string
                          required:
                          - volumePath
                          type: object
                      required:
                      - name
                      type: object
                    type: array
                type: object
              startup:
                description: >-
                  The server container's startup probe. By default the server must have joined
                  its peers.
                nullable: true
                properties:
                  exec:
                    properties:
                      command:
                        items:
                          type: string
                        type: array
                    type: object
                  failureThreshold:
                    format: int32
                    type: integer
                  grpc:
                    properties:
                      port:
                        format: int32
                        type: integer
                      service:
                        type: string
                    required:
                    - port
                    type: object
                  httpGet:
                    properties:
                      host:
                        type: string
                      httpHeaders:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      path:
                        type: string
                      port:
                        x-kubernetes-int-or-string: true
                      scheme:
                        type: string
                    required:
                    - port
                    type: object
                  initialDelaySeconds:
                    format: int32
                    type: integer
                  periodSeconds:
                    format: int32
                    type: integer
                  successThreshold:
                    format: int32
                    type: integer
                  tcpSocket:
                    properties:
                      host:
                        type: string
                      port:
                        x-kubernetes-int-or-string: true
                    required:
                    - port
                    type: object
                  terminationGracePeriodSeconds:
                    format: int64
                    type: integer
                  timeoutSeconds:
                    format: int32
                    type: integer
                type: object
              subPath:
                description: The folder within each volume that holds the data. It cannot change.
                maxLength: 1024
                type: string
              users:
                description: >-
                  Secrets with CONSOLE_ACCESS_KEY and CONSOLE_SECRET_KEY. Each user is created
                  once, as an administrator, and never changed or deleted.
                items:
                  description: An object in the Tenant's namespace.
                  properties:
                    name:
                      description: Its name.
                      type: string
                  type: object
                type: array
            required:
            - pools
            type: object
            x-kubernetes-validations:
            - message: "mountPath cannot change: the servers know their drives by it"
              rule: "(has(self.mountPath) && self.mountPath != '' ? self.mountPath : '/export') == (has(oldSelf.mountPath) && oldSelf.mountPath != '' ? oldSelf.mountPath : '/export')"
            - message: "subPath cannot change: the servers would look for their data in another folder"
              rule: "(has(self.subPath) ? self.subPath : '') == (has(oldSelf.subPath) ? oldSelf.subPath : '')"
          status:
            description: What the controller last found.
            nullable: true
            properties:
              availableReplicas:
                description: How many server pods are ready.
                format: int32
                type: integer
              certificates:
                description: The certificates that the Tenant names.
                nullable: true
                properties:
                  autoCertEnabled:
                    description: Whether the tenant has a certificate from the cluster's CA.
                    nullable: true
                    type: boolean
                  customCertificates:
                    description: The first 20 certificates of each list of Secrets.
                    nullable: true
                    properties:
                      client:
                        description: From externalClientCertSecrets.
                        items:
                          properties:
                            certName:
                              description: The Secret that holds it.
                              type: string
                            domains:
                              description: The names that it is valid for.
                              items:
                                type: string
                              type: array
                            expiresIn:
                              description: How many whole days are left.
                              type: string
                            expiry:
                              description: When it expires.
                              type: string
                            serialNo:
                              description: Its serial number, in decimal.
                              type: string
                          type: object
                        type: array
                      minio:
                        description: From externalCertSecret.
                        items:
                          properties:
                            certName:
                              description: The Secret that holds it.
                              type: string
                            domains:
                              description: The names that it is valid for.
                              items:
                                type: string
                              type: array
                            expiresIn:
                              description: How many whole days are left.
                              type: string
                            expiry:
                              description: When it expires.
                              type: string
                            serialNo:
                              description: Its serial number, in decimal.
                              type: string
                          type: object
                        type: array
                      minioCAs:
                        description: From externalCaCertSecret.
                        items:
                          properties:
                            certName:
                              description: The Secret that holds it.
                              type: string
                            domains:
                              description: The names that it is valid for.
                              items:
                                type: string
                              type: array
                            expiresIn:
                              description: How many whole days are left.
                              type: string
                            expiry:
                              description: When it expires.
                              type: string
                            serialNo:
                              description: Its serial number, in decimal.
                              type: string
                          type: object
                        type: array
                    type: object
                type: object
              conditions:
                description: Ready is always present. The manual lists the others.
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last flipped.
                      format: date-time
                      type: string
                    message:
                      description: The cause and the fix, for people.
                      type: string
                    observedGeneration:
                      description: The generation that the condition describes.
                      format: int64
                      nullable: true
                      type: integer
                    reason:
                      description: The cause, as one word for programs.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              currentState:
                description: >-
                  The state in the words that Argo CD's health check knows. Initialized means
                  ready.
                type: string
              drivesHealing:
                description: How many drives are being rebuilt.
                format: int32
                type: integer
              drivesOffline:
                description: How many drives do not.
                format: int32
                type: integer
              drivesOnline:
                description: How many drives work.
                format: int32
                type: integer
              healthMessage:
                description: Why the health is not green.
                type: string
              healthStatus:
                description: green, yellow or red. A tenant that cannot be reached is red.
                type: string
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                nullable: true
                type: integer
              pools:
                description: The pools, in the spec's order, then those that have left it and still run.
                items:
                  properties:
                    legacySecurityContext:
                      description: The pool predates security contexts, and its pods get none by default.
                      type: boolean
                    ssName:
                      description: The pool's StatefulSet.
                      type: string
                    state:
                      description: >-
                        PoolNotCreated, PoolCreated, or PoolInitialized once the tenant has been
                        healthy with it.
                      type: string
                  type: object
                nullable: true
                type: array
              provisionedBuckets:
                description: Every bucket of the spec exists.
                type: boolean
              provisionedUserSecrets:
                description: >-
                  The entries of spec.users that have been dealt with, and are left alone from
                  now on.
                items:
                  type: string
                type: array
              provisionedUsers:
                description: Every user of the spec has been created at some time.
                type: boolean
              revision:
                description: Copied to the pods' annotation min.io/revision.
                format: int32
                type: integer
              syncVersion:
                description: Always v6.0.0, which the MinIO Operator needs if it ever returns.
                type: string
              usage:
                description: >-
                  Space in bytes, refreshed when a figure moves by more than 5%. The metrics are
                  exact.
                properties:
                  capacity:
                    description: All space, less what parity takes.
                    format: int64
                    type: integer
                  rawCapacity:
                    description: All space on the drives.
                    format: int64
                    type: integer
                  rawUsage:
                    description: Used space on the drives.
                    format: int64
                    type: integer
                  tiers:
                    description: What has moved to remote tiers.
                    items:
                      properties:
                        Name:
                          description: The tier's name.
                          type: string
                        Type:
                          description: The kind of storage behind it.
                          type: string
                        totalSize:
                          description: How many bytes it holds.
                          format: int64
                          type: integer
                      type: object
                    type: array
                  usage:
                    description: Used space, less what parity takes.
                    format: int64
                    type: integer
                type: object
              usersBeingCreated:
                description: >-
                  The entries of spec.users whose users were found absent, and so are ours to
                  make administrators.
                items:
                  type: string
                type: array
              waitingOnReady:
                description: When all servers were last restarted together, until they are healthy again.
                format: date-time
                nullable: true
                type: string
              writeQuorum:
                description: How many drives of an erasure set a write needs.
                format: int32
                type: integer
            type: object
        required:
        - spec
        title: Derived
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: policybindings.sts.min.io
spec:
  group: sts.min.io
  names:
    kind: PolicyBinding
    plural: policybindings
    shortNames:
    - policybinding
    singular: policybinding
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.currentState
      name: State
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: >-
          Lets a service account get temporary credentials for the Tenant of this
          namespace.
        properties:
          spec:
            properties:
              application:
                description: Who gets them.
                properties:
                  namespace:
                    description: The account's namespace.
                    type: string
                  serviceaccount:
                    description: The account's name.
                    type: string
                required:
                - namespace
                - serviceaccount
                type: object
              policies:
                description: The names in MinIO of the policies that say what they allow.
                items:
                  type: string
                type: array
            required:
            - application
            - policies
            type: object
          status:
            description: What the controller last found.
            nullable: true
            properties:
              conditions:
                description: Ready is always present. The manual lists the others.
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last flipped.
                      format: date-time
                      type: string
                    message:
                      description: The cause and the fix, for people.
                      type: string
                    observedGeneration:
                      description: The generation that the condition describes.
                      format: int64
                      nullable: true
                      type: integer
                    reason:
                      description: The cause, as one word for programs.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              currentState:
                description: Ready, or the reason why it is not.
                type: string
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                nullable: true
                type: integer
              usage:
                description: Never set. The metrics count requests.
                nullable: true
                properties:
                  authotizations:
                    description: Spelt as the MinIO Operator spells it.
                    format: int64
                    type: integer
                type: object
            type: object
        required:
        - spec
        title: PolicyBinding
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .status.currentState
      name: State
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          Lets a service account get temporary credentials for the Tenant of this
          namespace.
        properties:
          spec:
            properties:
              application:
                description: Who gets them.
                properties:
                  namespace:
                    description: The account's namespace.
                    type: string
                  serviceaccount:
                    description: The account's name.
                    type: string
                required:
                - namespace
                - serviceaccount
                type: object
              policies:
                description: The names in MinIO of the policies that say what they allow.
                items:
                  type: string
                type: array
            required:
            - application
            - policies
            type: object
          status:
            description: What the controller last found.
            nullable: true
            properties:
              conditions:
                description: Ready is always present. The manual lists the others.
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last flipped.
                      format: date-time
                      type: string
                    message:
                      description: The cause and the fix, for people.
                      type: string
                    observedGeneration:
                      description: The generation that the condition describes.
                      format: int64
                      nullable: true
                      type: integer
                    reason:
                      description: The cause, as one word for programs.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              currentState:
                description: Ready, or the reason why it is not.
                type: string
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                nullable: true
                type: integer
              usage:
                description: Never set. The metrics count requests.
                nullable: true
                properties:
                  authotizations:
                    description: Spelt as the MinIO Operator spells it.
                    format: int64
                    type: integer
                type: object
            type: object
        required:
        - spec
        title: PolicyBinding
        type: object
    served: true
    storage: false
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: buckets.storage.ballast.dev
spec:
  group: storage.ballast.dev
  names:
    categories:
    - ballast
    kind: Bucket
    plural: buckets
    singular: bucket
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Synced")].status
      name: Synced
      type: string
    - jsonPath: .status.externalName
      name: External-Name
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A bucket in a MinIO tenant.
        properties:
          spec:
            description: A setting that is left out is left alone.
            properties:
              anonymous:
                description: >-
                  Download lets anybody read an object whose name they know. Either value
                  replaces the bucket's policy.
                enum:
                - None
                - Download
                - null
                nullable: true
                type: string
              deletionPolicy:
                description: >-
                  Whether deleting this object deletes what it stands for. By default Orphan for
                  a Bucket, and otherwise Delete.
                enum:
                - Delete
                - Orphan
                - null
                nullable: true
                type: string
              lifecycle:
                description: >-
                  Rules by which MinIO deletes objects. They replace all others, and an empty
                  list removes them.
                items:
                  properties:
                    expirationDays:
                      description: An object is deleted this many days after it was written.
                      format: int32
                      minimum: 1.0
                      nullable: true
                      type: integer
                    id:
                      description: Its name in MinIO. By default it is numbered.
                      nullable: true
                      type: string
                    noncurrentExpirationDays:
                      description: An old version is deleted this many days after it was replaced.
                      format: int32
                      minimum: 1.0
                      nullable: true
                      type: integer
                    prefix:
                      description: It covers the objects whose names begin so. By default it covers all.
                      type: string
                  type: object
                maxItems: 1000
                nullable: true
                type: array
              managementPolicy:
                default: Manage
                description: >-
                  Manage refuses what it did not create, Adopt takes it over, and Observe changes
                  nothing.
                enum:
                - Manage
                - Adopt
                - Observe
                type: string
              name:
                description: Its name in MinIO, by default this object's. It cannot change.
                maxLength: 63
                minLength: 3
                nullable: true
                type: string
              objectLock:
                description: >-
                  Lets objects be locked against deletion, and turns versioning on. Only a new
                  bucket can get it.
                nullable: true
                properties:
                  days:
                    description: For how long.
                    format: int32
                    maximum: 36500.0
                    minimum: 1.0
                    nullable: true
                    type: integer
                  mode:
                    description: An administrator can lift a Governance lock. Nobody can lift a Compliance lock.
                    enum:
                    - Governance
                    - Compliance
                    - null
                    nullable: true
                    type: string
                type: object
              quota:
                description: The most that it may hold, such as 10Gi. 0 is no limit.
                nullable: true
                x-kubernetes-int-or-string: true
              tenantRef:
                description: The Tenant that holds it. It cannot change.
                properties:
                  name:
                    description: Its name.
                    type: string
                  namespace:
                    description: By default this object's. A Tenant elsewhere must consent.
                    nullable: true
                    type: string
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: it cannot change; create another object
                  rule: self == oldSelf
              versioning:
                description: >-
                  Whether old versions of objects are kept. Once enabled, it can only be
                  suspended.
                enum:
                - Enabled
                - Suspended
                - null
                nullable: true
                type: string
            required:
            - tenantRef
            type: object
            x-kubernetes-validations:
            - message: name cannot change; create another Bucket
              rule: >-
                has(self.name) == has(oldSelf.name) && (!has(self.name) || self.name ==
                oldSelf.name)
          status:
            description: What the controller last found.
            nullable: true
            properties:
              atProvider:
                description: What is there. Absent until it has been seen to exist.
                nullable: true
                properties:
                  bucket:
                    description: "Of a BucketNotification: the bucket that has its rule."
                    nullable: true
                    type: string
                  connectionSecret:
                    description: "Of an AccessKey: the Secret that was last written for it."
                    nullable: true
                    type: string
                  objectLock:
                    description: "Of a Bucket: it was created with object lock."
                    type: boolean
                  quota:
                    description: Of a Bucket, in bytes.
                    format: int64
                    nullable: true
                    type: integer
                  respelling:
                    description: "Of an AccessPolicy that MinIO spells differently: a digest of both spellings."
                    nullable: true
                    type: string
                  targetRewrites:
                    description: >-
                      How often that version has been written again because the servers started
                      without it.
                    format: int32
                    nullable: true
                    type: integer
                  targetVersion:
                    description: "Of a BucketNotification: the URL and the version of the Secret that its target was last written from."
                    nullable: true
                    type: string
                  targetWrittenAt:
                    description: When that was, until the servers have loaded it.
                    format: date-time
                    nullable: true
                    type: string
                  versioning:
                    description: Of a Bucket, if it has ever been set.
                    enum:
                    - Enabled
                    - Suspended
                    - null
                    nullable: true
                    type: string
                type: object
              conditions:
                description: Ready is always present. The manual lists the others.
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last flipped.
                      format: date-time
                      type: string
                    message:
                      description: The cause and the fix, for people.
                      type: string
                    observedGeneration:
                      description: The generation that the condition describes.
                      format: int64
                      nullable: true
                      type: integer
                    reason:
                      description: The cause, as one word for programs.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              deploymentID:
                description: MinIO's own id for the tenant, which stays with its volumes.
                type: string
              externalName:
                description: Its name in MinIO, once this object has laid claim to it.
                type: string
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                nullable: true
                type: integer
            type: object
        required:
        - spec
        title: Bucket
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: accesspolicies.storage.ballast.dev
spec:
  group: storage.ballast.dev
  names:
    categories:
    - ballast
    kind: AccessPolicy
    plural: accesspolicies
    singular: accesspolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Synced")].status
      name: Synced
      type: string
    - jsonPath: .status.externalName
      name: External-Name
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: What an AccessKey may do in a MinIO tenant.
        properties:
          spec:
            description: Set either grants or document.
            properties:
              deletionPolicy:
                description: >-
                  Whether deleting this object deletes what it stands for. By default Orphan for
                  a Bucket, and otherwise Delete.
                enum:
                - Delete
                - Orphan
                - null
                nullable: true
                type: string
              document:
                description: >-
                  A whole IAM policy, as an object or as JSON text. Only in the Tenant's
                  namespace.
                x-kubernetes-preserve-unknown-fields: true
              grants:
                description: Access to the objects in Buckets of this namespace.
                items:
                  properties:
                    access:
                      description: Read gets and lists objects. Write puts and deletes them.
                      enum:
                      - Read
                      - Write
                      - ReadWrite
                      type: string
                    bucketRef:
                      description: The Bucket.
                      properties:
                        name:
                          description: Its name.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    prefix:
                      description: >-
                        It covers the objects whose names begin so, such as reports/. By default it
                        covers all.
                      maxLength: 1024
                      type: string
                  required:
                  - access
                  - bucketRef
                  type: object
                maxItems: 100
                type: array
              managementPolicy:
                default: Manage
                description: >-
                  Manage refuses what it did not create, Adopt takes it over, and Observe changes
                  nothing.
                enum:
                - Manage
                - Adopt
                - Observe
                type: string
              tenantRef:
                description: The Tenant that holds it. It cannot change.
                properties:
                  name:
                    description: Its name.
                    type: string
                  namespace:
                    description: By default this object's. A Tenant elsewhere must consent.
                    nullable: true
                    type: string
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: it cannot change; create another object
                  rule: self == oldSelf
            required:
            - tenantRef
            type: object
          status:
            description: What the controller last found.
            nullable: true
            properties:
              atProvider:
                description: What is there. Absent until it has been seen to exist.
                nullable: true
                properties:
                  bucket:
                    description: "Of a BucketNotification: the bucket that has its rule."
                    nullable: true
                    type: string
                  connectionSecret:
                    description: "Of an AccessKey: the Secret that was last written for it."
                    nullable: true
                    type: string
                  objectLock:
                    description: "Of a Bucket: it was created with object lock."
                    type: boolean
                  quota:
                    description: Of a Bucket, in bytes.
                    format: int64
                    nullable: true
                    type: integer
                  respelling:
                    description: "Of an AccessPolicy that MinIO spells differently: a digest of both spellings."
                    nullable: true
                    type: string
                  targetRewrites:
                    description: >-
                      How often that version has been written again because the servers started
                      without it.
                    format: int32
                    nullable: true
                    type: integer
                  targetVersion:
                    description: "Of a BucketNotification: the URL and the version of the Secret that its target was last written from."
                    nullable: true
                    type: string
                  targetWrittenAt:
                    description: When that was, until the servers have loaded it.
                    format: date-time
                    nullable: true
                    type: string
                  versioning:
                    description: Of a Bucket, if it has ever been set.
                    enum:
                    - Enabled
                    - Suspended
                    - null
                    nullable: true
                    type: string
                type: object
              conditions:
                description: Ready is always present. The manual lists the others.
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last flipped.
                      format: date-time
                      type: string
                    message:
                      description: The cause and the fix, for people.
                      type: string
                    observedGeneration:
                      description: The generation that the condition describes.
                      format: int64
                      nullable: true
                      type: integer
                    reason:
                      description: The cause, as one word for programs.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              deploymentID:
                description: MinIO's own id for the tenant, which stays with its volumes.
                type: string
              externalName:
                description: Its name in MinIO, once this object has laid claim to it.
                type: string
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                nullable: true
                type: integer
            type: object
        required:
        - spec
        title: AccessPolicy
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: accesskeys.storage.ballast.dev
spec:
  group: storage.ballast.dev
  names:
    categories:
    - ballast
    kind: AccessKey
    plural: accesskeys
    singular: accesskey
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Synced")].status
      name: Synced
      type: string
    - jsonPath: .status.externalName
      name: External-Name
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Credentials for a MinIO tenant, kept in a Secret.
        properties:
          spec:
            description: It stands for one user.
            properties:
              deletionPolicy:
                description: >-
                  Whether deleting this object deletes what it stands for. By default Orphan for
                  a Bucket, and otherwise Delete.
                enum:
                - Delete
                - Orphan
                - null
                nullable: true
                type: string
              disabled:
                description: Suspends its access.
                type: boolean
              managementPolicy:
                default: Manage
                description: >-
                  Manage refuses what it did not create, Adopt takes it over, and Observe changes
                  nothing.
                enum:
                - Manage
                - Adopt
                - Observe
                type: string
              policyRefs:
                description: The AccessPolicies that say what it may do.
                items:
                  description: An object in the same namespace.
                  properties:
                    name:
                      description: Its name.
                      maxLength: 253
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 100
                type: array
              secretKeySecretRef:
                description: Where its secret key comes from. By default one is made up.
                nullable: true
                properties:
                  key:
                    description: The key in its data.
                    type: string
                  name:
                    description: The Secret's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - key
                - name
                type: object
              tenantRef:
                description: The Tenant that holds it. It cannot change.
                properties:
                  name:
                    description: Its name.
                    type: string
                  namespace:
                    description: By default this object's. A Tenant elsewhere must consent.
                    nullable: true
                    type: string
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: it cannot change; create another object
                  rule: self == oldSelf
              writeConnectionSecretToRef:
                description: The Secret to write, by default named as this object.
                nullable: true
                properties:
                  name:
                    description: Its name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
            required:
            - tenantRef
            type: object
          status:
            description: What the controller last found.
            nullable: true
            properties:
              atProvider:
                description: What is there. Absent until it has been seen to exist.
                nullable: true
                properties:
                  bucket:
                    description: "Of a BucketNotification: the bucket that has its rule."
                    nullable: true
                    type: string
                  connectionSecret:
                    description: "Of an AccessKey: the Secret that was last written for it."
                    nullable: true
                    type: string
                  objectLock:
                    description: "Of a Bucket: it was created with object lock."
                    type: boolean
                  quota:
                    description: Of a Bucket, in bytes.
                    format: int64
                    nullable: true
                    type: integer
                  respelling:
                    description: "Of an AccessPolicy that MinIO spells differently: a digest of both spellings."
                    nullable: true
                    type: string
                  targetRewrites:
                    description: >-
                      How often that version has been written again because the servers started
                      without it.
                    format: int32
                    nullable: true
                    type: integer
                  targetVersion:
                    description: "Of a BucketNotification: the URL and the version of the Secret that its target was last written from."
                    nullable: true
                    type: string
                  targetWrittenAt:
                    description: When that was, until the servers have loaded it.
                    format: date-time
                    nullable: true
                    type: string
                  versioning:
                    description: Of a Bucket, if it has ever been set.
                    enum:
                    - Enabled
                    - Suspended
                    - null
                    nullable: true
                    type: string
                type: object
              conditions:
                description: Ready is always present. The manual lists the others.
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last flipped.
                      format: date-time
                      type: string
                    message:
                      description: The cause and the fix, for people.
                      type: string
                    observedGeneration:
                      description: The generation that the condition describes.
                      format: int64
                      nullable: true
                      type: integer
                    reason:
                      description: The cause, as one word for programs.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              deploymentID:
                description: MinIO's own id for the tenant, which stays with its volumes.
                type: string
              externalName:
                description: Its name in MinIO, once this object has laid claim to it.
                type: string
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                nullable: true
                type: integer
            type: object
        required:
        - spec
        title: AccessKey
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: bucketnotifications.storage.ballast.dev
spec:
  group: storage.ballast.dev
  names:
    categories:
    - ballast
    kind: BucketNotification
    plural: bucketnotifications
    singular: bucketnotification
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Synced")].status
      name: Synced
      type: string
    - jsonPath: .status.externalName
      name: External-Name
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Sends a bucket's events to a webhook.
        properties:
          spec:
            description: A new URL or token takes effect when the tenant's servers restart.
            properties:
              bucketRef:
                description: The Bucket.
                properties:
                  name:
                    description: Its name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              deletionPolicy:
                description: >-
                  Whether deleting this object deletes what it stands for. By default Orphan for
                  a Bucket, and otherwise Delete.
                enum:
                - Delete
                - Orphan
                - null
                nullable: true
                type: string
              events:
                description: S3 event names, such as s3:ObjectCreated:*.
                items:
                  type: string
                maxItems: 50
                minItems: 1
                type: array
              managementPolicy:
                default: Manage
                description: >-
                  Manage refuses what it did not create, Adopt takes it over, and Observe changes
                  nothing.
                enum:
                - Manage
                - Adopt
                - Observe
                type: string
              prefix:
                description: Only for objects whose names begin so.
                type: string
              suffix:
                description: Only for objects whose names end so.
                type: string
              tenantRef:
                description: The Tenant that holds it. It cannot change.
                properties:
                  name:
                    description: Its name.
                    type: string
                  namespace:
                    description: By default this object's. A Tenant elsewhere must consent.
                    nullable: true
                    type: string
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: it cannot change; create another object
                  rule: self == oldSelf
              webhook:
                description: Where the events go.
                properties:
                  authTokenSecretRef:
                    description: One word is sent as a bearer token, and two as the whole Authorization header.
                    nullable: true
                    properties:
                      key:
                        description: The key in its data.
                        type: string
                      name:
                        description: The Secret's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - key
                    - name
                    type: object
                  url:
                    description: An http or https URL that the tenant's servers can connect to.
                    maxLength: 2048
                    type: string
                required:
                - url
                type: object
            required:
            - bucketRef
            - events
            - tenantRef
            - webhook
            type: object
          status:
            description: What the controller last found.
            nullable: true
            properties:
              atProvider:
                description: What is there. Absent until it has been seen to exist.
                nullable: true
                properties:
                  bucket:
                    description: "Of a BucketNotification: the bucket that has its rule."
                    nullable: true
                    type: string
                  connectionSecret:
                    description: "Of an AccessKey: the Secret that was last written for it."
                    nullable: true
                    type: string
                  objectLock:
                    description: "Of a Bucket: it was created with object lock."
                    type: boolean
                  quota:
                    description: Of a Bucket, in bytes.
                    format: int64
                    nullable: true
                    type: integer
                  respelling:
                    description: "Of an AccessPolicy that MinIO spells differently: a digest of both spellings."
                    nullable: true
                    type: string
                  targetRewrites:
                    description: >-
                      How often that version has been written again because the servers started
                      without it.
                    format: int32
                    nullable: true
                    type: integer
                  targetVersion:
                    description: "Of a BucketNotification: the URL and the version of the Secret that its target was last written from."
                    nullable: true
                    type: string
                  targetWrittenAt:
                    description: When that was, until the servers have loaded it.
                    format: date-time
                    nullable: true
                    type: string
                  versioning:
                    description: Of a Bucket, if it has ever been set.
                    enum:
                    - Enabled
                    - Suspended
                    - null
                    nullable: true
                    type: string
                type: object
              conditions:
                description: Ready is always present. The manual lists the others.
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last flipped.
                      format: date-time
                      type: string
                    message:
                      description: The cause and the fix, for people.
                      type: string
                    observedGeneration:
                      description: The generation that the condition describes.
                      format: int64
                      nullable: true
                      type: integer
                    reason:
                      description: The cause, as one word for programs.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              deploymentID:
                description: MinIO's own id for the tenant, which stays with its volumes.
                type: string
              externalName:
                description: Its name in MinIO, once this object has laid claim to it.
                type: string
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                nullable: true
                type: integer
            type: object
        required:
        - spec
        title: BucketNotification
        type: object
    served: true
    storage: true
    subresources:
      status: {}
