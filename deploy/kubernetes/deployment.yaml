apiVersion: apps/v1
kind: Deployment
metadata:
  name: gaussianface
spec:
  selector:
    matchLabels:
      app: gaussianface
  template:
    metadata:
      labels:
        app: gaussianface
    spec:
      # Service links would set GAUSSIANFACE_PORT to a URL.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 160
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: gaussianface
          image: registry.example/gaussianface:0.4.0 # Where you pushed your build.
          ports:
            - name: http
              containerPort: 8000
          # Each is required: a replica without them would make its own key and database.
          env:
            - name: GAUSSIANFACE_API_KEYS_FILE
              value: /keys/api-keys
            - name: GAUSSIANFACE_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: gaussianface, key: database-url}
            - name: GAUSSIANFACE_ENCRYPTION_KEY
              valueFrom:
                secretKeyRef: {name: gaussianface, key: encryption-key}
          # One worker starts for each core of the limit. The memory allows both the largest photo.
          resources:
            requests: {cpu: "2", memory: 1Gi}
            limits: {cpu: "2", memory: 4Gi}
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 3
          lifecycle:
            preStop: # Lets the Service stop sending before the port closes.
              exec:
                command: [sleep, "5"]
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: keys, mountPath: /keys, readOnly: true}
      volumes:
        - name: data # Only bundles unpacked from the database.
          emptyDir: {}
        - name: tmp
          emptyDir: {}
        - name: keys
          secret:
            secretName: gaussianface
            items:
              - {key: api-keys, path: api-keys}
