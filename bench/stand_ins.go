package main

import (
	"errors"
	"fmt"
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
	const work, peer = "envtest's `Start` and `Stop` under `slipway shims`", "the real programs"
	return []row{
		timesAsFast(work, s.median("cold"), peer, s.median("envtest"), 2.5),
		timesAsFast("The same with `pool start --envtest`", s.median("warm"), peer, s.median("envtest"), 10),
	}, nil
}
