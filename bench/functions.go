package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var greeting = regexp.MustCompile(`Hello from \w+`)

// A project is a function that Slipway created, and that one contender works on.
type project struct {
	name, directory, handler string
}

func (b *bench) createFunction(name, runtime string) (project, error) {
	directory := filepath.Join(b.scratch, "functions", name)
	handler := map[string]string{"go": "function.go", "python": "function/handler.py", "node": "index.js"}[runtime]
	_, err := measure(b.slipway, "func", "create", "--language", runtime, directory)
	return project{name, directory, filepath.Join(directory, handler)}, err
}

// newGreeting is what no compiler's cache has seen.
func newGreeting() string { return "Hello from " + rand.Text() }

func (p project) edit(fresh string) error {
	return rewrite(p.handler, p.handler, func(text string) string { return greeting.ReplaceAllString(text, fresh) })
}

func (s series) afterEdit(name string, p project, program string, arguments ...string) func() error {
	return func() error {
		if err := p.edit(newGreeting()); err != nil {
			return err
		}
		return s.record(name, program, arguments...)
	}
}

// inRounds drops the first round, which fills the caches.
func (s series) inRounds(rounds int, contenders ...func() error) error {
	for round := range rounds + 1 {
		if err := inTurn(round, contenders...); err != nil {
			return err
		}
		if round == 0 {
			clear(s)
		}
	}
	return nil
}

// functionBench has a node, which KUBECONFIG names.
type functionBench struct {
	*bench
	registry string
	peer     string // func, if FUNC_BINARY names it
}

func (b *bench) functions() (rows []row, err error) {
	if _, err := measure(b.slipway, "cluster", "create", "fn", "--node"); err != nil {
		return nil, err
	}
	defer func() {
		_, problem := measure(b.slipway, "cluster", "delete", "fn")
		err = errors.Join(err, problem)
	}()
	registry, err := measure(b.slipway, "cluster", "exec", "fn", "--", "printenv", "SLIPWAY_REGISTRY")
	if err != nil {
		return nil, err
	}
	defer os.Setenv("KUBECONFIG", os.Getenv("KUBECONFIG"))
	os.Setenv("KUBECONFIG", filepath.Join(os.Getenv("SLIPWAY_STATE_DIR"), "clusters/fn/kubeconfig"))

	f := &functionBench{bench: b, registry: strings.TrimSpace(registry.output), peer: os.Getenv("FUNC_BINARY")}
	for _, benchmark := range []func() ([]row, error){f.buildGo, f.buildPython, f.editLoop, f.watchInterpreted, f.largeProject} {
		measured, err := benchmark()
		if err != nil {
			return nil, err
		}
		rows = append(rows, measured...)
	}
	return rows, nil
}

// flags are those that both tools take.
func (f *functionBench) flags(command string, p project, more ...string) []string {
	return append([]string{command, "--path", p.directory, "--builder", "host", "--registry", f.registry}, more...)
}

func ours(arguments []string) []string { return append([]string{"func"}, arguments...) }

func (f *functionBench) buildGo() ([]row, error) {
	p, first := f.createFunction("go-ours", "go")
	theirs, second := f.createFunction("go-theirs", "go")
	_, third := measure(f.slipway, ours(f.flags("build", p))...)
	s := series{}
	contenders := []func() error{
		s.afterEdit("slipway", p, f.slipway, ours(f.flags("build", p))...),
		f.goBuild(s, p),
	}
	if f.peer != "" {
		contenders = append(contenders, s.afterEdit("func", theirs, f.peer, f.flags("build", theirs)...))
	}
	if err := errors.Join(first, second, third, s.inRounds(2*f.rounds, contenders...)); err != nil {
		return nil, err
	}
	const work = "`func build` after an edit, Go"
	compiler := floor{"`go build`", s.median("bare")}
	rows := []row{timesAsLong(work, s.median("slipway"), compiler.name, compiler.amount).above(s.median("slipway"), compiler)}
	if f.peer != "" {
		rows = append(rows, timesAsFast(work, s.median("slipway"), "`func`", s.median("func")))
	}
	return rows, nil
}

func (f *functionBench) buildPython() ([]row, error) {
	p, first := f.createFunction("python-ours", "python")
	theirs, second := f.createFunction("python-theirs", "python")
	base, third := measure(f.slipway, ours(f.flags("build", p, "--base-image", "local", "--push"))...)
	s := series{}
	contenders := []func() error{
		s.afterEdit("slipway", p, f.slipway, ours(f.flags("build", p))...),
		s.afterEdit("bare", p, "python3", "-m", "py_compile", p.handler),
	}
	if f.peer != "" {
		contenders = append(contenders, s.afterEdit("func", theirs, f.peer, f.flags("build", theirs, "--base-image", strings.TrimSpace(base.output))...))
	}
	if err := errors.Join(first, second, third, s.inRounds(f.rounds, contenders...)); err != nil {
		return nil, err
	}
	const work = "`func build` after an edit, Python"
	rows := []row{timesAsLong(work, s.median("slipway"), "`python3 -m py_compile`", s.median("bare")).
		above(s.median("slipway"), f.ownTime)}
	if f.peer != "" {
		rows = append(rows, timesAsFast(work, s.median("slipway"), "`func`", s.median("func")))
	}
	return rows, nil
}

// largeProject is in Python, since the peak counts the tools too and Go's linker has one of its own.
func (f *functionBench) largeProject() ([]row, error) {
	p, err := f.createFunction("large", "python")
	for size, count := range map[int64]int{100e6: 8, 20e3: 10000} {
		for number := 0; number < count && err == nil; number++ {
			err = writeRandom(filepath.Join(p.directory, fmt.Sprint(size), fmt.Sprint(number/100), fmt.Sprint(number)), size)
		}
	}
	if err != nil {
		return nil, err
	}
	built, err := measure(f.slipway, ours(f.flags("build", p, "--base-image", "local", "--push"))...)
	return []row{f.residentAndTime("`func build --push` of 1 GB in 10,000 files", built)}, errors.Join(err, os.RemoveAll(p.directory))
}

func (b *bench) residentAndTime(work string, taken sample) row {
	r := b.resident(work, taken.megabyte)
	r.slipway += ", " + seconds(taken.seconds)
	return r
}
