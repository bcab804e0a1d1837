package main

import (
	"fmt"
	"strings"
)

// A configMap is one small object, as a request's body and as a person would write it.
type configMap struct{ name, json, yaml string }

func configMaps(count int) []configMap {
	objects := make([]configMap, count)
	for i := range objects {
		name := fmt.Sprintf("settings-%05d", i)
		objects[i] = configMap{
			name: name,
			json: fmt.Sprintf(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":%q,"labels":{"app":"bench"}},"data":{"index":"%d","mode":"fast"}}`, name, i),
			yaml: fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %s\n  labels:\n    app: bench\ndata:\n  index: \"%d\"\n  mode: fast\n", name, i),
		}
	}
	return objects
}

func asManifest(objects []configMap) string {
	var text strings.Builder
	for _, object := range objects {
		text.WriteString("---\n" + object.yaml)
	}
	return text.String()
}

const twoObjects = `apiVersion: v1
kind: ConfigMap
metadata:
  name: web
data:
  greeting: hello
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: example.invalid/web:1
          envFrom:
            - configMapRef: {name: web}
`
