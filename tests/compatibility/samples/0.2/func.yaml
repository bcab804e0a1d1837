specVersion: 0.36.0
name: orders
runtime: go
image: registry.invalid/orders@sha256:abababababababababababababababababababababababababababababababab
namespace: shop
deployer: raw
created: 2026-01-02T15:04:05Z
invoke: cloudevent
run:
  volumes:
  - {secret: db, path: /etc/db}
  envs:
  - {name: PASSWORD, value: '{{ secret:db:password }}'}
deploy:
  annotations: {example.com/owner: payments, slipway.dev/expose: ingress, slipway.dev/host: orders.example.com}
  labels: [{key: team, value: payments}]
  options:
    scale: {min: 2}
    resources: {requests: {cpu: 100m}, limits: {memory: 256Mi}}
  subscriptions: [{source: default, filters: {type: order.created}}]
