apiVersion: test.slipway.dev/v1
kind: Buoy
metadata: {name: north}
spec: {colour: red}
---
apiVersion: v1
kind: Secret
metadata: {name: word}
stringData: {word: sesame}
