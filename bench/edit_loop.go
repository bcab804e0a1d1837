package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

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

// untilNewAnswer times an edit. Without a command to deploy it, a watch must be running.
func (f *functionBench) untilNewAnswer(s series, name string, p project, deploy ...string) func() error {
	return func() error {
		self, err := os.Executable()
		fresh := newGreeting()
		var printed strings.Builder
		asking := exec.Command(f.slipway, "cluster", "exec", "fn", "--", self, "-await", "http://"+p.name+".default.svc.cluster.local.", fresh)
		asking.Stdout, asking.Stderr = &printed, os.Stderr
		if err := errors.Join(err, asking.Start()); err != nil {
			return err
		}
		time.Sleep(4 * time.Second) // the last round's old pod ends

		started := time.Now()
		if err = p.edit(fresh); err == nil && deploy != nil {
			_, err = measure(deploy[0], deploy[1:]...)
		}
		if err != nil {
			return errors.Join(err, asking.Process.Signal(os.Interrupt), asking.Wait())
		}
		waited := asking.Wait()
		answered, err := strconv.ParseInt(printed.String(), 10, 64)
		s[name] = append(s[name], sample{seconds: time.UnixMicro(answered).Sub(started).Seconds()})
		return errors.Join(waited, err)
	}
}

// watching runs `deploy --watch` for as long as `work` takes.
func (f *functionBench) watching(p project, work func() error, flags ...string) error {
	watch := exec.Command(f.slipway, ours(f.flags("deploy", p, append(flags, "--deployer", "raw", "--watch")...))...)
	output, err := watch.StdoutPipe()
	if err := errors.Join(err, watch.Start()); err != nil {
		return err
	}
	if _, err = bufio.NewReader(output).ReadString('\n'); err == nil {
		err = work()
	}
	err = errors.Join(err, watch.Process.Signal(os.Interrupt))
	_ = watch.Wait() // it exits with 130
	return err
}

func (f *functionBench) editLoop() ([]row, error) {
	watched, first := f.createFunction("loop-watched", "go")
	p, second := f.createFunction("loop-ours", "go")
	theirs, third := f.createFunction("loop-theirs", "go")
	bare, fourth := f.createFunction("loop-bare", "go")
	_, fifth := measure(f.slipway, ours(f.flags("build", bare))...)
	if err := errors.Join(first, second, third, fourth, fifth); err != nil {
		return nil, err
	}
	deploy, theirDeploy := ours(f.flags("deploy", p, "--deployer", "raw")), f.flags("deploy", theirs, "--deployer", "raw")
	edited, unchanged := series{}, series{}
	edits := []func() error{
		f.untilNewAnswer(edited, "watch", watched),
		f.goBuild(edited, bare),
		f.untilNewAnswer(edited, "slipway", p, append([]string{f.slipway}, deploy...)...),
	}
	repeats := []func() error{func() error {
		time.Sleep(4 * time.Second) // func's last rollout ends
		return unchanged.add("slipway", "unchanged in default: http://loop-ours.default.svc", 1, f.slipway, deploy...)
	}}
	if f.peer != "" {
		edits = append(edits, f.untilNewAnswer(edited, "func", theirs, append([]string{f.peer}, theirDeploy...)...))
		repeats = append(repeats, func() error { return unchanged.record("func", f.peer, theirDeploy...) })
	}
	err := f.watching(watched, func() error { return edited.inRounds(f.rounds, edits...) })
	if err := errors.Join(err, unchanged.inRounds(f.rounds, repeats...)); err != nil {
		return nil, err
	}
	compiler := floor{"`go build`", edited.median("bare")}
	return []row{
		edited.beside("From a save in Go to the new answer, with `--watch`", "watch", "func", "`func deploy`").above(edited.median("watch"), compiler),
		edited.beside("From a save in Go to the new answer, with a new pod", "slipway", "func", "`func deploy`").above(edited.median("slipway"), compiler),
		unchanged.beside("`func deploy` with nothing changed", "slipway", "func", "`func`").above(unchanged.median("slipway"), f.ownTime),
	}, nil
}

// watchInterpreted compares a save with the start of an interpreter that has nothing to do.
func (f *functionBench) watchInterpreted() (rows []row, err error) {
	for _, each := range []struct {
		runtime, title string
		start          []string
	}{{"python", "Python", []string{"python3", "-c", ""}}, {"node", "Node", []string{"node", "-e", ""}}} {
		p, err := f.createFunction("loop-"+each.runtime, each.runtime)
		s := series{}
		bare := func() error { return s.record("start", each.start[0], each.start[1:]...) }
		watch := func() error { return s.inRounds(f.rounds, f.untilNewAnswer(s, "watch", p), bare) }
		if err := errors.Join(err, f.watching(p, watch, "--base-image", "local")); err != nil {
			return nil, err
		}
		rows = append(rows, timesAsLong("From a save in "+each.title+" to the new answer, with `--watch`", s.median("watch"),
			"the interpreter's start", s.median("start")))
	}
	return rows, nil
}

// goBuild compiles an edit with the module and the flags that Slipway uses.
func (f *functionBench) goBuild(s series, p project) func() error {
	return s.afterEdit("bare", p, "env", "CGO_ENABLED=0", "go", "build", "-C", filepath.Join(p.directory, ".func/slipway-v1/go"),
		"-trimpath", "-ldflags=-s -w", "-o", filepath.Join(f.scratch, "bare"))
}
