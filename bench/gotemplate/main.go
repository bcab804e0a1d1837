// Command gotemplate renders templates with Go's text/template and sprig, for the tests to compare Slipway's with.
//
// It reads a JSON file {"data": ANY, "templates": [TEXT...]}, and prints the names of sprig's functions and, for each
// template, its output or its error.
package main

import (
	"encoding/json"
	"log"
	"maps"
	"os"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
)

type context struct {
	ClusterName, ClusterPath string
	Data                     any
}

type result struct {
	Output []byte `json:"output"`
	Error  string `json:"error"`
}

var functions = sprig.TxtFuncMap()

func render(text string, data any) result {
	var output strings.Builder
	parsed, err := template.New("case").Funcs(functions).Parse(text)
	if err == nil {
		err = parsed.Execute(&output, context{"2x7kq", "root:org:team", fresh(data)})
	}
	if err != nil {
		return result{Output: []byte{}, Error: err.Error()}
	}
	return result{Output: []byte(output.String())}
}

// fresh copies decoded JSON, since templates change maps, and makes whole numbers ints.
func fresh(data any) any {
	switch data := data.(type) {
	case map[string]any:
		entries := map[string]any{}
		for key, value := range data {
			entries[key] = fresh(value)
		}
		return entries
	case []any:
		items := make([]any, len(data))
		for i, value := range data {
			items[i] = fresh(value)
		}
		return items
	case float64:
		if data == float64(int(data)) {
			return int(data)
		}
	}
	return data
}

func main() {
	time.Local = time.UTC
	text, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	var batch struct {
		Data      any
		Templates []string
	}
	if err := json.Unmarshal(text, &batch); err != nil {
		log.Fatal(err)
	}
	results := []result{}
	for _, source := range batch.Templates {
		results = append(results, render(source, batch.Data))
	}
	answer := map[string]any{"functions": slices.Sorted(maps.Keys(functions)), "results": results}
	if err := json.NewEncoder(os.Stdout).Encode(answer); err != nil {
		log.Fatal(err)
	}
}
