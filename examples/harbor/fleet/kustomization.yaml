apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: harbor
labels:
  - pairs:
      fleet: north
resources:
  - boats.yaml
configMapGenerator:
  - name: tides
    literals:
      - high=06:12
      - low=12:30
    options:
      disableNameSuffixHash: true
