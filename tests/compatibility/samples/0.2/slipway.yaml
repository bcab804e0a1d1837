version: 1
cluster:
  kind: control-plane
  controllers: none
  etcdArgs: [--log-level=warn]
crds: [crd.yaml]
addons:
  - name: declared
    namespace: tools
    manifests: [addon.yaml]
    ready:
      - {apiVersion: v1, kind: ConfigMap, name: tool}
manifests: [objects.yaml]
wait: true
