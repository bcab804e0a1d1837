# The agent for a kcp, to apply to the cluster that hosts it. The Secret "kcp" in the namespace slipway-agent must
# hold, as "kubeconfig", the credentials of the kcp user slipway-agent.
resources: [../base]
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--config-workspace=root:init"}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --leader-election-namespace=default}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --kubeconfig=/etc/kcp/kubeconfig}
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts
        value: [{name: kcp, mountPath: /etc/kcp, readOnly: true}]
      - {op: add, path: /spec/template/spec/volumes, value: [{name: kcp, secret: {secretName: kcp}}]}
      - {op: add, path: /spec/template/spec/automountServiceAccountToken, value: false}
