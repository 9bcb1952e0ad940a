apiVersion: v1
kind: Service
metadata:
  name: sts
  namespace: ballast-system
spec:
  selector:
    ballast.dev/tenant-controller: "true"
    app.kubernetes.io/instance: main
  ports:
    - {name: https, port: 4223, targetPort: sts}
