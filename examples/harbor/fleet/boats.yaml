apiVersion: example.slipway.dev/v1
kind: Boat
metadata:
  name: fulmar
spec:
  lengthMeters: 12
  berth: B1
---
apiVersion: example.slipway.dev/v1
kind: Boat
metadata:
  name: gannet
spec:
  lengthMeters: 7.25
  berth: B2
