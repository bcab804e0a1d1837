apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: owners
webhooks:
  - name: owners.example.slipway.dev
    failurePolicy: Fail
    sideEffects: None
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: harbor, name: webhooks, path: /validate}
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: default}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}
