package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

type poolStatus struct{ Pid, Size, Ready, HandedOut int }

// awaitFullPool also lets the newest spare's controllers start.
func (b *bench) awaitFullPool() (poolStatus, error) {
	for end := time.Now().Add(2 * time.Minute); time.Now().Before(end); time.Sleep(500 * time.Millisecond) {
		var status struct{ Pools []poolStatus }
		printed, err := measure(b.slipway, "pool", "status", "-o", "json")
		if err := errors.Join(err, json.Unmarshal([]byte(printed.output), &status)); err != nil {
			return poolStatus{}, err
		}
		if len(status.Pools) == 1 && status.Pools[0].Ready == status.Pools[0].Size {
			time.Sleep(3 * time.Second)
			return status.Pools[0], nil
		}
	}
	return poolStatus{}, errors.New("the pool does not fill")
}

// fromPool records warm runs under `name`, and then gives `idle` the pool's process.
func (b *bench) fromPool(s series, name, flag string, idle func(pid int) error) (err error) {
	if _, err := measure(b.slipway, "pool", "start", flag); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.record("stop", b.slipway, "pool", "stop")) }()
	for runs := 0; ; runs++ {
		pool, err := b.awaitFullPool()
		if err != nil || pool.HandedOut != runs {
			return errors.Join(err, fmt.Errorf("%d of %d runs took a spare", pool.HandedOut, runs))
		}
		if runs == 2*b.rounds {
			return idle(pool.Pid)
		}
		if err := s.record(name, b.slipway, "run", flag, "--", "true"); err != nil {
			return err
		}
	}
}

func (b *bench) pool() ([]row, error) {
	s := series{}
	var idle row
	err := errors.Join(
		b.fromPool(s, "warm", "--node=false", func(pid int) (err error) {
			idle, err = ownIdleRow(pid, "for an idle pool of 2")
			return err
		}),
		b.fromPool(s, "warm node", "--node", func(int) error { return nil }))
	for round := 0; round < b.rounds && err == nil; round++ {
		err = errors.Join(s.record("envtest", b.envtest), s.record("cold node", b.slipway, "run", "--node", "--", "true"))
	}
	if err != nil {
		return nil, err
	}
	return []row{
		timesAsFast("Start and stop a control plane, with a pool", s.median("warm"), "envtest", s.median("envtest")).above(s.median("warm"), b.ownTime),
		timesAsFast("Start and stop a node, with a pool", s.median("warm node"), "without a pool", s.median("cold node")).above(s.median("warm node"), b.ownTime),
		idle,
	}, nil
}

// burst asks for more clusters at once than a pool has.
func (b *bench) burst() ([]row, error) {
	s := series{}
	sixteen := func(name string) error {
		return s.time(name, func() error {
			return concurrently(16, func(int) error {
				_, err := measure(b.slipway, "run", "--", "true")
				return err
			})
		})
	}
	pooled := func() error {
		if err := s.record("start", b.slipway, "pool", "start", "--size=4"); err != nil {
			return err
		}
		_, err := b.awaitFullPool()
		return errors.Join(err, sixteen("pool"), s.record("stop", b.slipway, "pool", "stop"))
	}
	for round := range b.rounds {
		if err := inTurn(round, pooled, func() error { return sixteen("none") }); err != nil {
			return nil, err
		}
	}
	return []row{timesAsFast("16 clusters at once, with a pool of 4", s.median("pool"), "no pool", s.median("none"))}, nil
}

func fiftyDefinitions() string {
	var fields, text strings.Builder
	for number := range 100 {
		fmt.Fprintf(&fields, "field%d: {type: string, description: A field like any other}, ", number)
	}
	for number := range 50 {
		fmt.Fprintf(&text, `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kinds.group%[1]d.slipway.dev}
spec:
  group: group%[1]d.slipway.dev
  scope: Namespaced
  names: {kind: Kind, plural: kinds}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {%[2]s}}}}]
`, number, &fields)
	}
	return text.String()
}

func (b *bench) snapshot() ([]row, error) {
	s := series{}
	file, err := b.write("fifty.yaml", fiftyDefinitions())
	err = errors.Join(err, s.record("setup", b.slipway, "cluster", "create", "fifty", "-f", file),
		s.record("setup", b.slipway, "cluster", "snapshot", "fifty", "fifty"), s.record("setup", b.slipway, "cluster", "delete", "fifty"))
	contender := func(flag, value string) func() error {
		return func() error {
			return s.add(flag, ".slipway.dev", 50, b.slipway, "run", flag, value, "--", "kubectl", "api-resources", "-o", "name")
		}
	}
	for round := 0; round < 2*b.rounds && err == nil; round++ {
		err = inTurn(round, contender("--from", "fifty"), contender("-f", file), b.recordServers(s, "--from", "fifty"))
	}
	if err != nil {
		return nil, err
	}
	return []row{timesAsFast("A cluster from a snapshot with 50 CRDs", s.median("--from"), "applying them", s.median("-f")).
		above(s.median("--from"), s.servers("servers"))}, nil
}

func (b *bench) testNamespace() ([]row, error) {
	s := series{}
	err := withServer(b.slipway, nil, func(c *cluster) error {
		for round := range b.rounds {
			bare := s.time("bare", func() error { return c.bareNamespaces(fmt.Sprint("bare", round), 1) })
			ours, err := measure(b.namespacer, c.kubeconfig)
			took, parsing := strconv.ParseFloat(strings.TrimSpace(ours.output), 64)
			s["ours"] = append(s["ours"], sample{seconds: took})
			if err := errors.Join(bare, err, parsing, s.record("kubectl", "sh", "-c", `"$0" "$1" create namespace a && "$0" "$1" delete namespace a`,
				b.kubectl, "--kubeconfig="+c.kubeconfig)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return []row{timesAsFast("A test's namespace, made and cleaned", s.median("ours"), "`kubectl create` and `delete`", s.median("kubectl")).
		above(s.median("ours"), s.bare("bare"))}, nil
}
