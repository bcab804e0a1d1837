#!/usr/bin/env bash
# usage: slipway run --kcp -- examples/agent/workspaces.sh
set -euo pipefail
cd "$(dirname "$0")"

slipway apply -k ../../deploy/agent/crds -f workspaces.yaml
slipway agent --config-workspace root --log-format console --metrics-address 0 &
trap 'kill $!' EXIT

slipway apply -f - <<'YAML'
apiVersion: tenancy.kcp.io/v1alpha1
kind: Workspace
metadata: {name: acme}
spec:
  type: {name: tenant, path: root}
YAML
kubectl wait workspace/acme --for=jsonpath='{.status.phase}'=Ready
kubectl get configmap welcome --namespace harbor --output jsonpath='{.data}{"\n"}' \
  --server "$(kubectl get workspace acme --output jsonpath='{.spec.URL}')"
