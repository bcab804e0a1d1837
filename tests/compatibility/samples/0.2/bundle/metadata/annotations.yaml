annotations:
  operators.operatorframework.io.test.config.v1: tests/scorecard/
