name: CI
on:
  push: {branches: [main]}
  pull_request:
permissions: {contents: read}
jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    # The tests of nodes make namespaces and mounts.
    container: {image: "rust:1-bookworm", options: --privileged --init}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version: stable, cache: false}
      - uses: actions/setup-node@v4
        with: {node-version: 22}
      - uses: mamba-org/setup-micromamba@v2
        with: {init-shell: none}
      - uses: actions/cache@v4
        with:
          path: ~/.cache
          key: caches-${{ github.sha }}
          restore-keys: caches-
      - run: git config --global --add safe.directory '*' && .ci/run
