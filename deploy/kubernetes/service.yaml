apiVersion: v1
kind: Service
metadata:
  name: gaussianface
spec:
  selector:
    app: gaussianface
  ports:
    - name: http
      port: 8000
      targetPort: http
