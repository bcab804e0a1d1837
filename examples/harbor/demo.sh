#!/usr/bin/env bash
# What `./dev demo` runs inside `slipway run`. The argument is when that began, in microseconds.
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck source=examples/harbor/steps.sh
source steps.sh

echo "etcd and kube-apiserver were ready after $(milliseconds_since "$1") ms."
show slipway apply -f harbor.yaml -k fleet --wait
show kubectl get boats --namespace harbor
show slipway apply -f harbor.yaml -k fleet
