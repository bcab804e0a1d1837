#!/usr/bin/env bash
# The second half of `./dev demo`: a node, a web server in a pod, and its page through the Service.
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck source=examples/harbor/steps.sh
source steps.sh

cluster=demo-$$
show slipway cluster create "$cluster" --node
trap 'show slipway cluster delete "$cluster"' EXIT
show slipway image pack "$(slipway components path busybox)" --tag harbor-office:dev --cluster "$cluster" \
  --add www:/www -- httpd -f -p 8080 -h /www
show slipway apply --cluster "$cluster" -f office.yaml --wait
# A ready pod joins its Service a moment later.
show slipway cluster exec "$cluster" -- curl -fsS --noproxy '*' --retry 3 --retry-connrefused http://web.default.svc
