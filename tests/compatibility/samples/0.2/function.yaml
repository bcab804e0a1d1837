---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    example.com/owner: payments
    function.knative.dev/deployer: raw
  labels:
    boson.dev/function: "true"
    function.knative.dev/name: orders
    function.knative.dev/runtime: go
    team: payments
  name: orders
  namespace: shop
spec:
  replicas: 2
  selector:
    matchLabels:
      boson.dev/function: "true"
      function.knative.dev/name: orders
      function.knative.dev/runtime: go
  template:
    metadata:
      annotations:
        example.com/owner: payments
        function.knative.dev/deployer: raw
      labels:
        boson.dev/function: "true"
        function.knative.dev/name: orders
        function.knative.dev/runtime: go
        team: payments
    spec:
      containers:
      - env:
        - name: BUILT
          value: 20260102T150405
        - name: PASSWORD
          valueFrom:
            secretKeyRef:
              key: password
              name: db
        - name: ADDRESS
          value: 0.0.0.0
        image: registry.invalid/orders@sha256:abababababababababababababababababababababababababababababababab
        lifecycle:
          preStop:
            sleep:
              seconds: 3
        livenessProbe:
          httpGet:
            path: /health/liveness
            port: 8080
        name: user-container
        ports:
        - containerPort: 8080
          protocol: TCP
        readinessProbe:
          httpGet:
            path: /health/readiness
            port: 8080
          periodSeconds: 1
        resources:
          limits:
            memory: 256Mi
          requests:
            cpu: 100m
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          seccompProfile:
            type: RuntimeDefault
        volumeMounts:
        - mountPath: /etc/db
          name: secret-db
      volumes:
      - name: secret-db
        secret:
          secretName: db
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    example.com/owner: payments
    function.knative.dev/deployer: raw
  labels:
    boson.dev/function: "true"
    function.knative.dev/name: orders
    function.knative.dev/runtime: go
    team: payments
  name: orders
  namespace: shop
spec:
  ports:
  - name: http
    port: 80
    protocol: TCP
    targetPort: 8080
  selector:
    boson.dev/function: "true"
    function.knative.dev/name: orders
    function.knative.dev/runtime: go
  type: ClusterIP
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations:
    example.com/owner: payments
    function.knative.dev/deployer: raw
  labels:
    boson.dev/function: "true"
    function.knative.dev/name: orders
    function.knative.dev/runtime: go
    team: payments
  name: orders
  namespace: shop
spec:
  rules:
  - host: orders.example.com
    http:
      paths:
      - backend:
          service:
            name: orders
            port:
              number: 80
        path: /
        pathType: Prefix
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  annotations:
    func.knative.dev/managed-by: func-raw-deployer
  name: orders-trigger-99d7de0f
  namespace: shop
spec:
  broker: default
  filter:
    attributes:
      type: order.created
  subscriber:
    uri: http://orders.shop.svc.cluster.local
