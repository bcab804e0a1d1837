package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var greeting = regexp.MustCompile(`Hello from \w+`)

// A project is a function that Slipway created, and that one contender works on.
type project struct {
	name, directory, handler string
}

func (b *bench) createFunction(name, runtime string) (project, error) {
	directory := filepath.Join(b.scratch, "functions", name)
	handler := map[string]string{"go": "function.go", "python": "function/handler.py"}[runtime]
	_, err := measure(b.slipway, "func", "create", "--language", runtime, directory)
	return project{name, directory, filepath.Join(directory, handler)}, err
}

// edit changes one line to what no compiler's cache has seen, and returns the new greeting.
func (p project) edit() (string, error) {
	fresh := "Hello from " + rand.Text()
	return fresh, rewrite(p.handler, p.handler, func(text string) string { return greeting.ReplaceAllString(text, fresh) })
}

func (s series) afterEdit(name string, p project, program string, arguments ...string) func() error {
	return func() error {
		if _, err := p.edit(); err != nil {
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
	compiler floor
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
	for _, benchmark := range []func() ([]row, error){f.buildGo, f.buildPython, f.editLoop, f.largeProject} {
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
		s.afterEdit("bare", p, "env", "CGO_ENABLED=0", "go", "build", "-C", filepath.Join(p.directory, ".func/slipway-v1/go"),
			"-trimpath", "-ldflags=-s -w", "-o", filepath.Join(f.scratch, "bare")),
	}
	if f.peer != "" {
		contenders = append(contenders, s.afterEdit("func", theirs, f.peer, f.flags("build", theirs)...))
	}
	if err := errors.Join(first, second, third, s.inRounds(2*f.rounds, contenders...)); err != nil {
		return nil, err
	}
	const work = "`func build` after an edit, Go"
	f.compiler = floor{"`go build`", s.median("bare")}
	rows := []row{timesAsLong(work, s.median("slipway"), f.compiler.name, f.compiler.amount, 1.3).above(s.median("slipway"), f.compiler)}
	if f.peer != "" {
		rows = append(rows, timesAsFast(work, s.median("slipway"), "`func`", s.median("func"), 3))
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
	rows := []row{withoutTarget(timesAsLong(work, s.median("slipway"), "`python3 -m py_compile`", s.median("bare"), 0)).
		above(s.median("slipway"), f.ownTime)}
	if f.peer != "" {
		rows = append(rows, timesAsFast(work, s.median("slipway"), "`func`", s.median("func"), 50))
	}
	return rows, nil
}

// awaitAnswer asks until it gets the text, and prints the time of day. It runs on the cluster's network.
func awaitAnswer(url, text string) error {
	client := http.Client{Timeout: time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	for started := time.Now(); time.Since(started) < 5*time.Minute; time.Sleep(25 * time.Millisecond) {
		response, err := client.Get(url)
		if err != nil {
			continue
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if strings.Contains(string(body), text) {
			fmt.Print(time.Now().UnixMicro())
			return nil
		}
	}
	return fmt.Errorf("%s never said %q", url, text)
}

func (f *functionBench) untilNewAnswer(s series, name string, p project, program string, arguments ...string) error {
	self, first := os.Executable()
	fresh, second := p.edit()
	var printed strings.Builder
	asking := exec.Command(f.slipway, "cluster", "exec", "fn", "--", self, "-await", "http://"+p.name+".default.svc.cluster.local.", fresh)
	asking.Stdout, asking.Stderr = &printed, os.Stderr
	if err := errors.Join(first, second, asking.Start()); err != nil {
		return err
	}
	time.Sleep(5 * time.Second) // the last round's old pod ends

	started := time.Now()
	if _, err := measure(program, arguments...); err != nil {
		return errors.Join(err, asking.Process.Signal(os.Interrupt), asking.Wait())
	}
	waited := asking.Wait()
	answered, err := strconv.ParseInt(printed.String(), 10, 64)
	s[name] = append(s[name], sample{seconds: time.UnixMicro(answered).Sub(started).Seconds()})
	return errors.Join(waited, err)
}

func (f *functionBench) editLoop() ([]row, error) {
	p, first := f.createFunction("loop-ours", "go")
	theirs, second := f.createFunction("loop-theirs", "go")
	deploy, theirDeploy := ours(f.flags("deploy", p, "--deployer", "raw")), f.flags("deploy", theirs, "--deployer", "raw")
	edited, unchanged := series{}, series{}
	edits := []func() error{func() error { return f.untilNewAnswer(edited, "slipway", p, f.slipway, deploy...) }}
	repeats := []func() error{func() error {
		time.Sleep(5 * time.Second) // func's last rollout ends
		return unchanged.add("slipway", "unchanged in default: http://loop-ours.default.svc", 1, f.slipway, deploy...)
	}}
	if f.peer != "" {
		edits = append(edits, func() error { return f.untilNewAnswer(edited, "func", theirs, f.peer, theirDeploy...) })
		repeats = append(repeats, func() error { return unchanged.record("func", f.peer, theirDeploy...) })
	}
	if err := errors.Join(first, second, edited.inRounds(f.rounds, edits...), unchanged.inRounds(f.rounds, repeats...)); err != nil {
		return nil, err
	}
	const loop, again = "From a Go edit to the new answer", "`func deploy` with nothing changed"
	if f.peer == "" {
		return []row{
			row{work: loop, slipway: seconds(edited.median("slipway"))}.above(edited.median("slipway"), f.compiler),
			row{work: again, slipway: seconds(unchanged.median("slipway"))}.above(unchanged.median("slipway"), f.ownTime),
		}, nil
	}
	return []row{
		timesAsFast(loop, edited.median("slipway"), "`func`", edited.median("func"), 2).above(edited.median("slipway"), f.compiler),
		timesAsFast(again, unchanged.median("slipway"), "`func`", unchanged.median("func"), 10).above(unchanged.median("slipway"), f.ownTime),
	}, nil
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
	return []row{f.under100MB("`func build --push` of 1 GB in 10,000 files", built)}, errors.Join(err, os.RemoveAll(p.directory))
}

func (b *bench) under100MB(work string, taken sample) row {
	r := b.resident(work, taken.megabyte, 100)
	r.slipway += ", " + seconds(taken.seconds)
	return r
}
