package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// standIns times one unchanged Go program with the real programs, with the stand-ins, and with a pool behind those.
func (b *bench) standIns() (rows []row, err error) {
	s := series{}
	shimmed := func(name string) func() error {
		// With a CONTAINER_TOOL, the shims ask no engine whether it runs.
		return func() error {
			return s.record(name, "env", "CONTAINER_TOOL=docker", b.slipway, "shims", "--", b.envtest)
		}
	}
	plain := func() error { return s.record("envtest", b.envtest) }
	err = shimmed("seeding")()
	for round := 0; round < 2*b.rounds && err == nil; round++ {
		err = inTurn(round, shimmed("cold"), plain)
	}
	if err := errors.Join(err, s.record("start", b.slipway, "pool", "start", "--envtest")); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.record("stop", b.slipway, "pool", "stop")) }()
	for runs := 0; runs <= 2*b.rounds; runs++ {
		pool, err := b.awaitFullPool()
		if err != nil || pool.HandedOut != runs {
			return nil, errors.Join(err, fmt.Errorf("%d of %d runs took a spare", pool.HandedOut, runs))
		}
		if err := shimmed("warm")(); err != nil {
			return nil, err
		}
	}
	const work, peer = "envtest's `Start` and `Stop` under the shims", "plain envtest"
	return []row{
		timesAsFast(work, s.median("cold"), peer, s.median("envtest")),
		timesAsFast("envtest's `Start` and `Stop` under the shims, with a pool", s.median("warm"), peer, s.median("envtest")),
	}, nil
}

// eightPackages copies the examples' module, with four copies of the package that has a CRD and four of the one with a webhook.
func (b *bench) eightPackages() (module string, err error) {
	copied := filepath.Join(b.scratch, "suite")
	module = filepath.Join(copied, "go")
	err = os.CopyFS(copied, os.DirFS("examples/testing"))
	for _, name := range []string{"admission", "berths"} {
		for number := range 4 {
			err = errors.Join(err, os.CopyFS(filepath.Join(module, fmt.Sprint("suite-", name, number)), os.DirFS(filepath.Join(module, name))))
		}
	}
	return module, err
}

func (b *bench) suite() ([]row, error) {
	module, err := b.eightPackages()
	s := series{}
	testing := func(name string, wrapper ...string) func() error {
		return func() error {
			return s.record(name, "env", append(wrapper, "go", "-C", module, "test", "-count=1", "./suite-...")...)
		}
	}
	shims := []string{"CONTAINER_TOOL=docker", b.slipway, "shims", "--"}
	pooled := func() error {
		if err := s.record("start", b.slipway, "pool", "start", "--envtest", "--size=8"); err != nil {
			return err
		}
		_, err := b.awaitFullPool()
		return errors.Join(err, testing("pool", shims...)(), s.record("stop", b.slipway, "pool", "stop"))
	}
	linking := func() error {
		return s.record("linking", "go", "-C", module, "test", "-count=1", "-run=^$", "./suite-...")
	}
	err = errors.Join(err, testing("first", shims...)())
	for round := 0; round < b.rounds && err == nil; round++ {
		err = inTurn(round, testing("plain"), testing("shims", shims...), pooled, linking)
	}
	if err != nil {
		return nil, err
	}
	const work = "`go test` of 8 envtest packages under the shims"
	least := floor{"`go test` with no test to run", s.median("linking")}
	return []row{
		timesAsFast(work, s.median("shims"), "plain envtest", s.median("plain")).above(s.median("shims"), least),
		timesAsFast(work+", with a pool", s.median("pool"), "plain envtest", s.median("plain")).above(s.median("pool"), least),
	}, nil
}
