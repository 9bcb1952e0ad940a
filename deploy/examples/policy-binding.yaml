# Lets the service account app/web get temporary, read-only credentials for the Tenant of tenant.yaml.
apiVersion: sts.min.io/v1beta1
kind: PolicyBinding
metadata:
  name: web
  namespace: storage
spec:
  application: {namespace: app, serviceaccount: web}
  policies: [readonly]
