package main

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"time"
)

// untilPrintedTime runs a program that prints the time of day, and counts only the seconds until then.
func (s series) untilPrintedTime(name, program string, arguments ...string) error {
	launched := time.Now()
	taken, err := measure(program, arguments...)
	if err != nil {
		return err
	}
	printed, err := strconv.ParseFloat(strings.TrimSpace(taken.output), 64)
	s[name] = append(s[name], sample{seconds: printed - float64(launched.UnixMicro())/1e6})
	return err
}

func (b *bench) node() ([]row, error) {
	if _, err := measure(b.slipway, "run", "--node", "--", "true"); err != nil { // makes the seed, if there is none
		return nil, err
	}
	s := series{}
	for round := range 2 * b.rounds {
		err := inTurn(round,
			func() error { return s.untilPrintedTime("slipway", b.slipway, "run", "--node", "--", "date", "+%s.%N") },
			func() error { return s.untilPrintedTime("sequential", b.sequential) },
			func() error { return s.add("envtest", "", 0, b.envtest) },
			b.recordServers(s, "--node"))
		if err != nil {
			return nil, err
		}
	}
	for range b.rounds {
		if err := b.removeWithPods(s); err != nil {
			return nil, err
		}
	}
	if kubeadm := os.Getenv("KUBEADM_BINARY"); kubeadm != "" {
		if err := b.withKubeadm(s, kubeadm); err != nil {
			return nil, err
		}
	}
	const work = "Start a node"
	return []row{
		s.beside(work, "slipway", "kubeadm", "`kubeadm init`"),
		timesAsFast(work, s.median("slipway"), "the same programs in sequence", s.median("sequential")).
			above(s.median("slipway"), s.servers("servers")),
		timesAsFast(work, s.median("slipway"), "envtest's start and stop", s.median("envtest")),
		timesAsLong("Removing a node with 10 pods", s.median("delete"), "its start", s.median("create")).
			above(s.median("delete"), b.ownTime),
	}, nil
}

const tenPods = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: ten}
spec:
  replicas: 10
  selector: {matchLabels: {app: ten}}
  template:
    metadata: {labels: {app: ten}}
    spec: {containers: [{name: main, image: "idle:1"}]}
`

func (b *bench) removeWithPods(s series) error {
	file, err := b.write("ten.yaml", tenPods)
	if err != nil {
		return err
	}
	if err := s.add("create", "created", 1, b.slipway, "cluster", "create", "ten", "--node"); err != nil {
		return err
	}
	_, packing := measure(b.slipway, "image", "pack", "sleep", "--tag", "idle:1", "--cluster", "ten", "--", "1d")
	_, applying := measure(b.slipway, "apply", "--cluster", "ten", "-f", file, "--wait")
	return errors.Join(packing, applying, s.add("delete", "deleted", 1, b.slipway, "cluster", "delete", "ten"))
}
