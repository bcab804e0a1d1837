module slipway.dev/tests/proxy

go 1.24.0
