apiVersion: v1
kind: Pod
metadata: {name: greedy}
spec:
  restartPolicy: Never
  containers:
    - name: main
      image: box:1
      # Before 2.2, containerd misses a kill that comes in a container's first moment.
      args: [sh, -c, "sleep 20; exec dd if=/dev/zero of=/dev/null bs=400M count=1"]
      resources: {limits: {memory: 32Mi}}
---
apiVersion: v1
kind: Pod
metadata: {name: modest}
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: main
      image: box:1
      args: [sleep, "100000"]
      resources: {requests: {memory: 16Mi}, limits: {memory: 32Mi}}
---
# Its children wait for a pipe that no one opens.
apiVersion: v1
kind: Pod
metadata: {name: prolific}
spec:
  restartPolicy: Never
  containers:
    - name: main
      image: box:1
      args: [sh, -c, 'mkfifo /tmp/pipe; for i in $(seq 4200); do read -r line </tmp/pipe & done']
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: busy}
spec:
  selector: {matchLabels: {app: busy}}
  template:
    metadata: {labels: {app: busy}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: box:1
          args: [sh, -c, "while :; do :; done"]
          resources: {requests: {cpu: 10m}, limits: {cpu: 50m}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: busy}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: busy}
  maxReplicas: 2
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]
