package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
)

// listFunctions counts the requests through a proxy. No pods run, since a listing reads none.
func (b *bench) listFunctions() (rows []row, err error) {
	p, err := b.createFunction("listed", "go")
	if err != nil {
		return nil, err
	}
	err = withCluster(b.slipway, func(c *cluster) error {
		objects, first := measure(b.slipway, "func", "deploy", "--path", p.directory, "--kubeconfig", c.kubeconfig, "--dry-run", "--deployer", "raw",
			"--image", "example.com/image@sha256:"+strings.Repeat("0", 64))
		server, second := url.Parse(c.host)
		if err := errors.Join(first, second); err != nil {
			return err
		}
		var requests atomic.Int64
		forward := httputil.NewSingleHostReverseProxy(server)
		forward.Transport = c.client.Transport
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			forward.ServeHTTP(w, r)
		}))
		defer proxy.Close()

		deployment, _, _ := strings.Cut(strings.TrimPrefix(objects.output, "---\n"), "---\n")
		s, counts := series{}, map[int]int64{}
		for _, count := range []int{5, 500} {
			var manifest strings.Builder
			for number := range count {
				manifest.WriteString("---\n" + strings.ReplaceAll(deployment, "listed", fmt.Sprint("listed-", number)))
			}
			file, first := b.write("functions.yaml", manifest.String())
			_, second := measure(b.slipway, "apply", "--kubeconfig", c.kubeconfig, "-f", file)
			config, third := b.write("proxy.yaml", fmt.Sprintf("{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: %q}}]}", proxy.URL))
			requests.Store(0)
			if err := errors.Join(first, second, third, s.add("list", ".default.svc", count, b.slipway, "func", "list", "--kubeconfig", config, "-o", "url")); err != nil {
				return err
			}
			counts[count] = requests.Load()
		}
		const work = "`func list` of 500 functions"
		rows = []row{
			{work: work, slipway: fmt.Sprint(counts[500], " requests"), peer: fmt.Sprintf("of 5: %d requests", counts[5])},
			b.residentAndTime(work, s["list"][1]),
		}
		return nil
	})
	return rows, err
}
