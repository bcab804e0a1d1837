apiVersion: v1
kind: Namespace
metadata:
  name: slipway-agent
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: slipway-agent
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: slipway-agent
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: slipway-agent}
  template:
    metadata:
      labels: {app.kubernetes.io/name: slipway-agent}
    spec:
      serviceAccountName: slipway-agent
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: agent
          image: slipway-agent:dev
          args:
            - --enable-leader-election
            - --metrics-address=:8085
            - --health-address=:8081
          ports:
            - {name: metrics, containerPort: 8085}
            - {name: health, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            # Room for templates that run into their own limit.
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
