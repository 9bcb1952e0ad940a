---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: trustbundles.trust.ballast.dev
spec:
  group: trust.ballast.dev
  names:
    kind: TrustBundle
    plural: trustbundles
    singular: trustbundle
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.certificateCount
      name: Certificates
      type: integer
    - jsonPath: .status.currentCopies
      name: Copies
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: CA certificates, gathered from sources and copied to namespaces.
        properties:
          spec:
            properties:
              deletionPolicy:
                description: >-
                  Delete removes the copies that are no longer asked for, and all of them with
                  the TrustBundle. Keep leaves them as they are.
                enum:
                - Keep
                - Delete
                type: string
              dropExpired:
                description: Leaves out expired certificates, unless no other is left.
                type: boolean
              rotation:
                description: How long a certificate stays after it leaves its source.
                properties:
                  keepRemoved:
                    description: For any other CA that leaves. By default 24h.
                    nullable: true
                    type: string
                  keepRenewed:
                    description: >-
                      For a CA whose source now holds another with the same subject, such as 720h. By
                      default it stays until it expires.
                    nullable: true
                    type: string
                type: object
              sources:
                description: Where the certificates come from. Their order changes nothing.
                items:
                  description: Set exactly one of secret, configMap, inline, clusterCA and systemRoots.
                  properties:
                    clusterCA:
                      description: The cluster's own CA, as pods see it.
                      type: boolean
                    configMap:
                      description: ConfigMaps in one namespace.
                      nullable: true
                      properties:
                        keys:
                          description: >-
                            The keys to read, or * for all. Any one is enough. By default public.crt,
                            tls.crt and ca.crt.
                          items:
                            type: string
                          type: array
                        name:
                          description: One object's name.
                          nullable: true
                          type: string
                        namespace:
                          description: The one namespace to read. Whoever can write there can add a root.
                          type: string
                        prefix:
                          description: The start of the objects' names.
                          nullable: true
                          type: string
                        selector:
                          description: The objects' labels.
                          nullable: true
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
                      required:
                      - namespace
                      type: object
                    inline:
                      description: Certificates in PEM.
                      nullable: true
                      type: string
                    optional:
                      description: It is no fault if the object is absent or has none of the keys.
                      type: boolean
                    secret:
                      description: Secrets in one namespace. Their private keys are never copied.
                      nullable: true
                      properties:
                        keys:
                          description: >-
                            The keys to read, or * for all. Any one is enough. By default public.crt,
                            tls.crt and ca.crt.
                          items:
                            type: string
                          type: array
                        name:
                          description: One object's name.
                          nullable: true
                          type: string
                        namespace:
                          description: The one namespace to read. Whoever can write there can add a root.
                          type: string
                        prefix:
                          description: The start of the objects' names.
                          nullable: true
                          type: string
                        selector:
                          description: The objects' labels.
                          nullable: true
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
                      required:
                      - namespace
                      type: object
                    systemRoots:
                      description: The public roots in the controller's image.
                      type: boolean
                  type: object
                maxItems: 100
                minItems: 1
                type: array
              target:
                description: Where the bundle goes.
                properties:
                  adopt:
                    description: Takes over objects of that name that someone else made.
                    type: boolean
                  configMap:
                    description: Makes a ConfigMap in each namespace.
                    nullable: true
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations of each copy.
                        type: object
                      jks:
                        description: Adds a Java trust store. By default its password is changeit.
                        nullable: true
                        properties:
                          key:
                            description: The key that holds the store.
                            type: string
                          password:
                            description: "Guards only the store's integrity: its certificates are public."
                            nullable: true
                            type: string
                        required:
                        - key
                        type: object
                      keys:
                        description: The keys that hold the bundle in PEM. By default public.crt, tls.crt and ca.crt.
                        items:
                          type: string
                        type: array
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels of each copy.
                        type: object
                      pkcs12:
                        description: Adds a PKCS#12 trust store. By default it has no password.
                        nullable: true
                        properties:
                          key:
                            description: The key that holds the store.
                            type: string
                          password:
                            description: "Guards only the store's integrity: its certificates are public."
                            nullable: true
                            type: string
                        required:
                        - key
                        type: object
                    type: object
                  name:
                    description: The name of each copy. By default the TrustBundle's.
                    nullable: true
                    type: string
                  namespaces:
                    description: The namespaces that get a copy.
                    properties:
                      names:
                        description: Names, with *, ? and [a-z].
                        items:
                          type: string
                        type: array
                      selector:
                        description: The namespaces' labels.
                        nullable: true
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
                      withTenant:
                        description: Only namespaces that hold a MinIO Tenant.
                        type: boolean
                    type: object
                  secret:
                    description: Makes a Secret in each namespace.
                    nullable: true
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations of each copy.
                        type: object
                      jks:
                        description: Adds a Java trust store. By default its password is changeit.
                        nullable: true
                        properties:
                          key:
                            description: The key that holds the store.
                            type: string
                          password:
                            description: "Guards only the store's integrity: its certificates are public."
                            nullable: true
                            type: string
                        required:
                        - key
                        type: object
                      keys:
                        description: The keys that hold the bundle in PEM. By default public.crt, tls.crt and ca.crt.
                        items:
                          type: string
                        type: array
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels of each copy.
                        type: object
                      pkcs12:
                        description: Adds a PKCS#12 trust store. By default it has no password.
                        nullable: true
                        properties:
                          key:
                            description: The key that holds the store.
                            type: string
                          password:
                            description: "Guards only the store's integrity: its certificates are public."
                            nullable: true
                            type: string
                        required:
                        - key
                        type: object
                    type: object
                required:
                - namespaces
                type: object
            required:
            - sources
            - target
            type: object
          status:
            description: What the controller last found.
            nullable: true
            properties:
              certificateCount:
                description: How many certificates the bundle holds, retained ones included.
                format: uint
                minimum: 0.0
                type: integer
              certificates:
                description: The 50 that expire first.
                items:
                  properties:
                    notAfter:
                      description: When it expires.
                      format: date-time
                      type: string
                    sha256:
                      description: The fingerprint, in hex.
                      type: string
                    subject:
                      description: Whose certificate it is.
                      type: string
                  required:
                  - notAfter
                  - sha256
                  - subject
                  type: object
                type: array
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
              currentCopies:
                description: How many copies hold the current bundle.
                format: uint
                minimum: 0.0
                type: integer
              failedNamespaces:
                description: The first 50 copies that could not be written.
                items:
                  properties:
                    message:
                      description: The cause and the fix.
                      type: string
                    namespace:
                      description: The copy's namespace.
                      type: string
                  required:
                  - message
                  - namespace
                  type: object
                type: array
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                nullable: true
                type: integer
              retained:
                description: The first 50 that have left their source and are still in the bundle.
                items:
                  properties:
                    reason:
                      description: How it left its source.
                      enum:
                      - Renewed
                      - Removed
                      type: string
                    sha256:
                      description: The fingerprint, in hex.
                      type: string
                    subject:
                      description: Whose certificate it is.
                      type: string
                    until:
                      description: When it leaves the bundle.
                      format: date-time
                      type: string
                  required:
                  - reason
                  - sha256
                  - subject
                  - until
                  type: object
                type: array
              staleCopies:
                description: How many copies do not.
                format: uint
                minimum: 0.0
                type: integer
              tenantsNotUsingIt:
                description: >-
                  The first 50 Tenants that have a copy but do not name it in
                  externalCaCertSecret.
                items:
                  type: string
                type: array
            type: object
        required:
        - spec
        title: TrustBundle
        type: object
    served: true
    storage: true
    subresources:
      status: {}
