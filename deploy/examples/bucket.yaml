# A bucket in the Tenant of tenant.yaml, and a key that can use it and nothing else.
apiVersion: storage.ballast.dev/v1alpha1
kind: Bucket
metadata:
  name: uploads
  namespace: storage
spec:
  tenantRef: {name: main}
  versioning: Enabled
  quota: 5Gi
---
apiVersion: storage.ballast.dev/v1alpha1
kind: AccessPolicy
metadata:
  name: uploader
  namespace: storage
spec:
  tenantRef: {name: main}
  grants:
    - bucketRef: {name: uploads}
      access: ReadWrite
---
apiVersion: storage.ballast.dev/v1alpha1
kind: AccessKey
metadata:
  name: uploader
  namespace: storage
spec:
  tenantRef: {name: main}
  policyRefs:
    - name: uploader
  writeConnectionSecretToRef: {name: uploader-s3}
