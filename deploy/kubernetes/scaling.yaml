apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: gaussianface
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: gaussianface}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gaussianface
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: gaussianface
