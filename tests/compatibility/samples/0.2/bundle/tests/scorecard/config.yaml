stages:
  - tests:
      - image: own:1
        labels: {suite: own, test: mine}
