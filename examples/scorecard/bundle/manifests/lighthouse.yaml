apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: lighthouse.v1.0.0
  annotations:
    alm-examples: |
      [{"apiVersion": "coast.slipway.dev/v1", "kind": "Beacon", "metadata": {"name": "north"},
        "spec": {"colour": "white", "period": 10}, "status": {"lit": true}}]
spec:
  displayName: Lighthouse
  version: 1.0.0
  minKubeVersion: 1.30.0
  installModes:
    - {type: OwnNamespace, supported: false}
    - {type: AllNamespaces, supported: true}
  customresourcedefinitions:
    owned:
      - name: beacons.coast.slipway.dev
        kind: Beacon
        version: v1
        resources: [{kind: Deployment, version: v1}]
        specDescriptors: [{path: colour}, {path: period}]
        statusDescriptors: [{path: lit}]
  install:
    strategy: deployment
    spec:
      deployments:
        - name: lighthouse
          spec:
            selector:
              matchLabels: {app: lighthouse}
            template:
              metadata:
                labels: {app: lighthouse}
              spec:
                serviceAccountName: keeper
                containers:
                  - name: manager
                    image: registry.example.com/lighthouse:1.0.0
                    resources:
                      limits: {memory: 64Mi}
