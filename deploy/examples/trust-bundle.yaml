# The cluster's CA and, if they exist, the company's, in every namespace that is labelled for it.
apiVersion: trust.ballast.dev/v1alpha1
kind: TrustBundle
metadata:
  name: company-roots
spec:
  sources:
    - clusterCA: true
    - secret:
        namespace: ballast-system
        prefix: company-ca
      optional: true
  target:
    namespaces:
      selector:
        matchLabels:
          trust: company
    configMap:
      keys: [ca.crt]
      pkcs12:
        key: truststore.p12
