# yaml-language-server: $schema=../../../schemas/slipway.schema.json
version: 1
cluster:
  controllers: none
crds: [../crd.yaml]
webhooks: [../webhook.yaml]
