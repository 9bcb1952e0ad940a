# Tells a webhook of each new object in the Bucket of bucket.yaml.
apiVersion: storage.ballast.dev/v1alpha1
kind: BucketNotification
metadata:
  name: new-uploads
  namespace: storage
spec:
  tenantRef: {name: main}
  bucketRef: {name: uploads}
  events: ["s3:ObjectCreated:*"]
  webhook:
    url: http://importer.storage.svc/events
    authTokenSecretRef: {name: importer, key: token}
