---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: securityintents.intent.security.nimbus.com
spec:
  group: intent.security.nimbus.com
  names:
    kind: SecurityIntent
    plural: securityintents
    shortNames:
    - si
    singular: securityintent
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.status
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.intent.id
      name: ID
      priority: 1
      type: string
    - jsonPath: .spec.intent.action
      name: Action
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A protection that workloads can be bound to.
        properties:
          spec:
            properties:
              intent:
                description: The protection, and how strictly to apply it.
                properties:
                  action:
                    description: Block or Audit. Any other value has no effect.
                    type: string
                  description:
                    description: Copied into the generated policies.
                    nullable: true
                    type: string
                  id:
                    description: An entry of the catalogue, such as dnsManipulation.
                    pattern: ^[a-zA-Z0-9]*$
                    type: string
                  params:
                    additionalProperties:
                      items:
                        type: string
                      type: array
                    description: Settings of the catalogue entry.
                    type: object
                  severity:
                    default: Low
                    description: For your own use.
                    type: string
                  tags:
                    description: For your own use.
                    items:
                      type: string
                    type: array
                required:
                - action
                - id
                type: object
            required:
            - intent
            type: object
          status:
            description: What the controller last found.
            nullable: true
            properties:
              action:
                description: The action that was last seen.
                type: string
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
              id:
                description: The id that was last seen.
                type: string
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                nullable: true
                type: integer
              status:
                description: Created, once the controller has seen the intent.
                type: string
            type: object
        required:
        - spec
        title: SecurityIntent
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: securityintentbindings.intent.security.nimbus.com
spec:
  group: intent.security.nimbus.com
  names:
    kind: SecurityIntentBinding
    plural: securityintentbindings
    shortNames:
    - sib
    singular: securityintentbinding
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.status
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.numberOfBoundIntents
      name: Intents
      type: integer
    - jsonPath: .status.nimbusPolicy
      name: NimbusPolicy
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Applies intents to pods in its own namespace.
        properties:
          spec:
            properties:
              cel:
                description: CEL expressions over a pod's labels, which narrow the selector.
                items:
                  type: string
                type: array
              intents:
                description: The SecurityIntents to apply. They may be created later.
                items:
                  properties:
                    name:
                      description: The name of a SecurityIntent.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              selector:
                description: The pods to protect.
                properties:
                  workloadSelector:
                    description: Chooses pods by label. With no labels it chooses every pod.
                    properties:
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: Labels that must all be present.
                        type: object
                    type: object
                type: object
            required:
            - intents
            - selector
            type: object
          status:
            description: What the controller last found.
            nullable: true
            properties:
              boundIntents:
                description: The named intents that exist.
                items:
                  type: string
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
              intents:
                description: What enforces each named intent, or why nothing does.
                items:
                  properties:
                    enforced:
                      description: >-
                        Whether something enforces it, or audits it if that is its action, for every
                        selected pod.
                      type: boolean
                    engines:
                      description: The engines that do so.
                      items:
                        type: string
                      type: array
                    name:
                      description: The SecurityIntent's name.
                      type: string
                    notes:
                      description: Why any other engine does not, and what you may not expect.
                      items:
                        type: string
                      type: array
                  type: object
                type: array
              lastGood:
                description: >-
                  What the generated policies are made from. It stands in for a selector or a
                  param that cannot be used.
                nullable: true
                properties:
                  intents:
                    description: The intents.
                    items:
                      properties:
                        action:
                          description: Its action.
                          type: string
                        id:
                          description: Its id.
                          type: string
                        params:
                          additionalProperties:
                            items:
                              type: string
                            type: array
                          description: Its params.
                          type: object
                      type: object
                    type: array
                  selector:
                    description: The pods.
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
                type: object
              lastUpdated:
                description: When the status last changed.
                format: date-time
                nullable: true
                type: string
              nimbusPolicy:
                description: The generated NimbusPolicy, if there is one.
                type: string
              numberOfBoundIntents:
                description: How many of the named intents exist.
                format: uint
                minimum: 0.0
                type: integer
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                nullable: true
                type: integer
              status:
                description: >-
                  Created, once the controller has seen the binding. Ready says whether it is
                  enforced.
                type: string
            type: object
        required:
        - spec
        title: SecurityIntentBinding
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clustersecurityintentbindings.intent.security.nimbus.com
spec:
  group: intent.security.nimbus.com
  names:
    kind: ClusterSecurityIntentBinding
    plural: clustersecurityintentbindings
    shortNames:
    - csib
    singular: clustersecurityintentbinding
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.status
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.numberOfBoundIntents
      name: Intents
      type: integer
    - jsonPath: .status.numberOfNimbusPolicies
      name: NimbusPolicies
      type: integer
    - jsonPath: .status.clusterNimbusPolicy
      name: ClusterNimbusPolicy
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Applies intents to pods in the selected namespaces.
        properties:
          spec:
            properties:
              cel:
                description: CEL expressions over a pod's labels, which narrow the selector.
                items:
                  type: string
                type: array
              intents:
                description: The SecurityIntents to apply. They may be created later.
                items:
                  properties:
                    name:
                      description: The name of a SecurityIntent.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              selector:
                description: The pods to protect.
                properties:
                  nodeSelector:
                    description: "It must be empty: no engine can select pods by their node."
                    properties:
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: Labels that must all be present.
                        type: object
                    type: object
                  nsSelector:
                    description: Chooses the namespaces.
                    properties:
                      excludeNames:
                        description: All namespaces but these.
                        items:
                          type: string
                        type: array
                      matchNames:
                        description: These namespaces, or * alone for all.
                        items:
                          type: string
                        type: array
                    type: object
                  workloadSelector:
                    description: Chooses pods by label. With no labels it chooses every pod.
                    properties:
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: Labels that must all be present.
                        type: object
                    type: object
                type: object
            required:
            - intents
            type: object
          status:
            description: What the controller last found.
            nullable: true
            properties:
              boundIntents:
                description: The named intents that exist.
                items:
                  type: string
                type: array
              clusterNimbusPolicy:
                description: The generated ClusterNimbusPolicy, if there is one.
                type: string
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
              intents:
                description: What enforces each named intent, or why nothing does.
                items:
                  properties:
                    enforced:
                      description: >-
                        Whether something enforces it, or audits it if that is its action, for every
                        selected pod.
                      type: boolean
                    engines:
                      description: The engines that do so.
                      items:
                        type: string
                      type: array
                    name:
                      description: The SecurityIntent's name.
                      type: string
                    notes:
                      description: Why any other engine does not, and what you may not expect.
                      items:
                        type: string
                      type: array
                  type: object
                type: array
              lastGood:
                description: >-
                  What the generated policies are made from. It stands in for a selector or a
                  param that cannot be used.
                nullable: true
                properties:
                  intents:
                    description: The intents.
                    items:
                      properties:
                        action:
                          description: Its action.
                          type: string
                        id:
                          description: Its id.
                          type: string
                        params:
                          additionalProperties:
                            items:
                              type: string
                            type: array
                          description: Its params.
                          type: object
                      type: object
                    type: array
                  selector:
                    description: The pods.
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
                type: object
              lastUpdated:
                description: When the status last changed.
                format: date-time
                nullable: true
                type: string
              nimbusPolicyNamespaces:
                description: The namespaces that have one.
                items:
                  type: string
                type: array
              numberOfBoundIntents:
                description: How many of the named intents exist.
                format: uint
                minimum: 0.0
                type: integer
              numberOfNimbusPolicies:
                description: How many namespaces have a generated NimbusPolicy.
                format: uint
                minimum: 0.0
                type: integer
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                nullable: true
                type: integer
              status:
                description: >-
                  Created, or ValidationFail while the selector is refused. Ready says whether it
                  is enforced.
                type: string
            type: object
        required:
        - spec
        title: ClusterSecurityIntentBinding
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nimbuspolicies.intent.security.nimbus.com
spec:
  group: intent.security.nimbus.com
  names:
    kind: NimbusPolicy
    plural: nimbuspolicies
    shortNames:
    - np
    singular: nimbuspolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.status
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.numberOfAdapterPolicies
      name: Policies
      type: integer
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          The intents in force for a set of pods. It is generated from a binding, and
          edits are undone.
        properties:
          spec:
            properties:
              rules:
                description: One for each bound intent, in the binding's order.
                items:
                  properties:
                    description:
                      description: The intent's description.
                      nullable: true
                      type: string
                    id:
                      description: The intent's id.
                      type: string
                    rule:
                      description: What the intent asks for.
                      properties:
                        action:
                          description: The intent's action.
                          type: string
                        params:
                          additionalProperties:
                            items:
                              type: string
                            type: array
                          description: The intent's params.
                          type: object
                      required:
                      - action
                      type: object
                    type:
                      description: Not used.
                      nullable: true
                      type: string
                  required:
                  - id
                  - rule
                  type: object
                type: array
              selector:
                description: The pods that the rules apply to.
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
            - rules
            - selector
            type: object
          status:
            description: What the controller last found.
            nullable: true
            properties:
              adapterPolicies:
                description: The policies that enforce the rules, each as KIND/NAME.
                items:
                  type: string
                type: array
              admissionPolicies:
                description: The ValidatingAdmissionPolicies that do so too.
                items:
                  type: string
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
              lastUpdated:
                description: When the status last changed.
                format: date-time
                nullable: true
                type: string
              numberOfAdapterPolicies:
                description: How many policies enforce the rules.
                format: uint
                minimum: 0.0
                type: integer
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                nullable: true
                type: integer
              status:
                description: Created, once the controller has generated the engines' policies.
                type: string
            type: object
        required:
        - spec
        title: NimbusPolicy
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusternimbuspolicies.intent.security.nimbus.com
spec:
  group: intent.security.nimbus.com
  names:
    kind: ClusterNimbusPolicy
    plural: clusternimbuspolicies
    shortNames:
    - cwnp
    singular: clusternimbuspolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.status
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.numberOfAdapterPolicies
      name: Policies
      type: integer
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          The intents in force across namespaces. It is generated from a cluster binding,
          and edits are undone.
        properties:
          spec:
            properties:
              nodeSelector:
                description: Always empty.
                properties:
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: Labels that must all be present.
                    type: object
                type: object
              nsSelector:
                description: The namespaces that the rules apply in.
                properties:
                  excludeNames:
                    description: All namespaces but these.
                    items:
                      type: string
                    type: array
                  matchNames:
                    description: These namespaces, or * alone for all.
                    items:
                      type: string
                    type: array
                type: object
              rules:
                description: One for each bound intent, in the binding's order.
                items:
                  properties:
                    description:
                      description: The intent's description.
                      nullable: true
                      type: string
                    id:
                      description: The intent's id.
                      type: string
                    rule:
                      description: What the intent asks for.
                      properties:
                        action:
                          description: The intent's action.
                          type: string
                        params:
                          additionalProperties:
                            items:
                              type: string
                            type: array
                          description: The intent's params.
                          type: object
                      required:
                      - action
                      type: object
                    type:
                      description: Not used.
                      nullable: true
                      type: string
                  required:
                  - id
                  - rule
                  type: object
                type: array
              workloadSelector:
                description: The pods that the rules apply to.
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
            - rules
            type: object
          status:
            description: What the controller last found.
            nullable: true
            properties:
              adapterPolicies:
                description: The policies that enforce the rules, each as KIND/NAME.
                items:
                  type: string
                type: array
              admissionPolicies:
                description: The ValidatingAdmissionPolicies that do so too.
                items:
                  type: string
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
              lastUpdated:
                description: When the status last changed.
                format: date-time
                nullable: true
                type: string
              numberOfAdapterPolicies:
                description: How many policies enforce the rules.
                format: uint
                minimum: 0.0
                type: integer
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                nullable: true
                type: integer
              status:
                description: Created, once the controller has generated the engines' policies.
                type: string
            type: object
        required:
        - spec
        title: ClusterNimbusPolicy
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    policy.open-cluster-management.io/policy-type: template
  name: configurationpolicies.policy.open-cluster-management.io
spec:
  group: policy.open-cluster-management.io
  names:
    kind: ConfigurationPolicy
    plural: configurationpolicies
    singular: configurationpolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.compliant
      name: Compliance state
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: Declares how cluster objects must be.
        properties:
          spec:
            oneOf:
            - required:
              - object-templates
            - required:
              - object-templates-raw
            properties:
              customMessage:
                description: Templates that replace the compliance message.
                nullable: true
                properties:
                  compliant:
                    description: Applies while the policy is compliant.
                    nullable: true
                    type: string
                  noncompliant:
                    description: Applies in any other state.
                    nullable: true
                    type: string
                type: object
              evaluationInterval:
                description: "How often to evaluate: watch, which is whenever something changes; a duration, such as 10m; or never."
                nullable: true
                properties:
                  compliant:
                    description: Applies while the policy is compliant.
                    nullable: true
                    pattern: ^(watch|never|([0-9]+(\.[0-9]+)?(h|m|s|ms|us|ns))+)$
                    type: string
                  noncompliant:
                    description: Applies in any other state.
                    nullable: true
                    pattern: ^(watch|never|([0-9]+(\.[0-9]+)?(h|m|s|ms|us|ns))+)$
                    type: string
                type: object
              namespaceSelector:
                description: The namespaces of objects whose definition names none.
                nullable: true
                properties:
                  exclude:
                    description: Names to leave out. It wins over include, and alone selects nothing.
                    items:
                      type: string
                    type: array
                  include:
                    description: Names to select, with *, ? and [a-z].
                    items:
                      type: string
                    type: array
                  matchExpressions:
                    description: >-
                      Label requirements that must all hold. Without include, it selects among all
                      namespaces.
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
                    nullable: true
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: >-
                      Labels that must all be present. Without include, it selects among all
                      namespaces.
                    nullable: true
                    type: object
                  terminatingInclusion:
                    description: Never leaves out namespaces that are being deleted.
                    enum:
                    - Default
                    - IfMatch
                    - Never
                    - null
                    nullable: true
                    type: string
                type: object
              object-templates:
                description: The objects, evaluated in order.
                items:
                  properties:
                    complianceType:
                      description: >-
                        musthave asks for at least the defined fields, mustonlyhave for exactly those,
                        and mustnothave for the object's absence.
                      enum:
                      - MustHave
                      - Musthave
                      - musthave
                      - MustOnlyHave
                      - Mustonlyhave
                      - mustonlyhave
                      - MustNotHave
                      - Mustnothave
                      - mustnothave
                      type: string
                    metadataComplianceType:
                      description: The rule for labels and annotations, if it differs.
                      enum:
                      - MustHave
                      - Musthave
                      - musthave
                      - MustOnlyHave
                      - Mustonlyhave
                      - mustonlyhave
                      nullable: true
                      type: string
                    objectDefinition:
                      description: The object, with at least apiVersion and kind.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    objectSelector:
                      description: Chooses objects by label when the definition has no name.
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
                    recordDiff:
                      description: Where to record how an object differs.
                      enum:
                      - Log
                      - InStatus
                      - None
                      - null
                      nullable: true
                      type: string
                    recreateOption:
                      description: Whether to delete and create an object that cannot be updated.
                      enum:
                      - None
                      - IfRequired
                      - Always
                      - null
                      nullable: true
                      type: string
                  required:
                  - complianceType
                  - objectDefinition
                  type: object
                type: array
              object-templates-raw:
                description: A template that renders to the YAML of object-templates.
                nullable: true
                type: string
              pruneObjectBehavior:
                default: None
                description: "What to delete when an enforcing policy stops managing an object: nothing, what the policy created, or everything that it managed."
                enum:
                - None
                - DeleteIfCreated
                - DeleteAll
                type: string
              remediationAction:
                default: inform
                description: inform only reports; enforce also creates, updates and deletes.
                enum:
                - Inform
                - inform
                - Enforce
                - enforce
                type: string
              severity:
                description: Only a label of the metric cluster_policy_governance_info.
                enum:
                - low
                - Low
                - medium
                - Medium
                - high
                - High
                - critical
                - Critical
                nullable: true
                type: string
            type: object
          status:
            description: What the controller last found.
            nullable: true
            properties:
              compliancyDetails:
                description: The verdict on each object template, in order.
                items:
                  properties:
                    Compliant:
                      description: The verdict on the template.
                      enum:
                      - Compliant
                      - Pending
                      - NonCompliant
                      - Terminating
                      - null
                      nullable: true
                      type: string
                    Validity:
                      description: Always empty.
                      properties:
                        reason:
                          description: Not used.
                          nullable: true
                          type: string
                        valid:
                          description: Not used.
                          nullable: true
                          type: boolean
                      type: object
                    conditions:
                      description: One entry, which explains the verdict.
                      items:
                        properties:
                          lastTransitionTime:
                            description: When the reason or the message last changed.
                            format: date-time
                            nullable: true
                            type: string
                          message:
                            description: The outcome for each object.
                            type: string
                          reason:
                            description: The kinds of outcome.
                            type: string
                          status:
                            description: Always True.
                            type: string
                          type:
                            description: violation or notification.
                            type: string
                        type: object
                      type: array
                  type: object
                type: array
              compliant:
                description: The verdict on the whole policy.
                enum:
                - Compliant
                - Pending
                - NonCompliant
                - Terminating
                - null
                nullable: true
                type: string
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
              history:
                description: The last ten compliance messages, newest first.
                items:
                  properties:
                    lastTimestamp:
                      description: When the message was given.
                      format: date-time
                      nullable: true
                      type: string
                    message:
                      description: The compliance message.
                      type: string
                  type: object
                type: array
              lastEvaluated:
                description: When an evaluation last changed this status, or the interval last passed.
                nullable: true
                type: string
              lastEvaluatedGeneration:
                description: The generation that was last evaluated.
                format: int64
                nullable: true
                type: integer
              lastEvaluatedNamespaces:
                description: >-
                  A digest of the namespaces that were selected then, if the policy has an
                  interval.
                nullable: true
                type: string
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                nullable: true
                type: integer
              relatedObjects:
                description: "The objects that the policy manages: at most 500, and violations first."
                items:
                  properties:
                    compliant:
                      description: The verdict on the object.
                      enum:
                      - Compliant
                      - Pending
                      - NonCompliant
                      - Terminating
                      - null
                      nullable: true
                      type: string
                    object:
                      description: Which object it is.
                      properties:
                        apiVersion:
                          description: The object's API version.
                          type: string
                        kind:
                          description: The object's kind.
                          type: string
                        metadata:
                          description: Where the object is.
                          properties:
                            name:
                              description: The object's name.
                              type: string
                            namespace:
                              description: The object's namespace, if it has one.
                              nullable: true
                              type: string
                          type: object
                      type: object
                    properties:
                      description: Present for an object that exists and should.
                      nullable: true
                      properties:
                        createdByPolicy:
                          description: Whether this policy created the object with this UID.
                          type: boolean
                        diff:
                          description: How the object differs from its definition.
                          nullable: true
                          type: string
                        matchesAfterDryRun:
                          description: The object matches once the API server's defaults are taken into account.
                          type: boolean
                        onlyInformed:
                          description: The policy has never enforced this object by name.
                          type: boolean
                        repairedAt:
                          description: The resourceVersion that a repair made, if the diff is of that repair.
                          nullable: true
                          type: string
                        uid:
                          description: The object's UID.
                          type: string
                      type: object
                    reason:
                      description: The cause of the verdict.
                      type: string
                  type: object
                type: array
              relatedObjectsOmitted:
                description: How many more objects there are than relatedObjects has room for.
                format: uint
                minimum: 0.0
                nullable: true
                type: integer
            type: object
        required:
        - spec
        title: ConfigurationPolicy
        type: object
    served: true
    storage: true
    subresources:
      status: {}
