package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const stockTests = "--selector=suite in (basic,olm)"

var stockImage = regexp.MustCompile(`\S+/scorecard-test:\S+`)

// copyBundle copies a real bundle if that is beside the checkout, and otherwise the example.
func (b *bench) copyBundle(name, destination string) (path, title string, err error) {
	source := filepath.Join("../shared/data/bundles", name)
	if _, absent := os.Stat(source); absent != nil {
		source, name = "examples/scorecard/bundle", "the example"
	}
	path = filepath.Join(b.scratch, destination)
	return path, name, os.CopyFS(path, os.DirFS(source))
}

func rewrite(from, to string, change func(string) string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, []byte(change(string(content))), 0o644)
}

// score refuses a sample unless all six tests gave a result of their own, which a failed validation is too.
func (s series) score(name, program string, arguments ...string) error {
	taken, err := measure("sh", append([]string{"-c", `"$0" "$@" || test $? = 1`, program, "scorecard", stockTests}, arguments...)...)
	if got := strings.Count(taken.output, "\tName: "); err != nil || got != 6 {
		return errors.Join(err, fmt.Errorf("%s gave %d results:\n%s", name, got, taken.output))
	}
	s[name] = append(s[name], taken)
	return nil
}

// imagesForPeer gives the real tool its own test program if that is beside it, and Slipway's otherwise.
func (b *bench) imagesForPeer(sdk, bundle string) (flags []string, err error) {
	listed, err := measure(b.slipway, "cluster", "exec", "score", "--", "printenv", "SLIPWAY_REGISTRY")
	if err != nil {
		return nil, err
	}
	registry := strings.TrimSpace(listed.output)
	helper, tests := registry+"/helper/scorecard-test:1", registry+"/real/scorecard-test:1"
	if _, err := measure(b.slipway, "scorecard", "image", "push", helper); err != nil {
		return nil, err
	}
	program := filepath.Join(filepath.Dir(sdk), "scorecard-test")
	if _, absent := os.Stat(program); absent != nil {
		tests = helper
	} else if _, err := measure(b.slipway, "image", "pack", program, "--tag", tests, "--env", "PATH=/"); err != nil {
		return nil, err
	}
	config := filepath.Join(bundle, "tests/scorecard/config.yaml")
	return []string{"-u", helper}, rewrite(config, config, func(text string) string { return stockImage.ReplaceAllLiteralString(text, tests) })
}

func (b *bench) scorecard() (rows []row, err error) {
	bundle, title, err := b.copyBundle("memcached-go", "bundle")
	if err != nil {
		return nil, err
	}
	if _, err := measure(b.slipway, "cluster", "create", "score", "--node"); err != nil {
		return nil, err
	}
	defer func() {
		_, problem := measure(b.slipway, "cluster", "delete", "score")
		err = errors.Join(err, problem)
	}()

	s := series{}
	target := []string{bundle, "--kubeconfig", filepath.Join(os.Getenv("SLIPWAY_STATE_DIR"), "clusters/score/kubeconfig")}
	contender := func(name, program string, flags ...string) func() error {
		return func() error {
			time.Sleep(3 * time.Second) // the node removes the last run's pods
			return s.serving("for "+name, func() error { return s.score(name, program, append(flags, target...)...) })
		}
	}
	contenders := []func() error{contender("local", b.slipway), contender("pods", b.slipway, "--runner=pod")}
	sdk := os.Getenv("OPERATOR_SDK_BINARY")
	if sdk != "" {
		flags, err := b.imagesForPeer(sdk, bundle)
		if err != nil {
			return nil, err
		}
		contenders = append(contenders, contender("sdk", sdk, flags...))
	}
	for round := range b.rounds + 1 {
		if round == 1 {
			clear(s) // the first round has brought the images to the node
		}
		if err := inTurn(round, contenders...); err != nil {
			return nil, err
		}
	}

	work := "The six stock tests on " + title
	const inPods = "The same with `--runner pod`"
	local, pods, servers := s.median("local"), s.median("pods"), s.servers("for pods")
	if sdk == "" {
		return []row{
			timesAsFast(work, local, "`--runner pod`", pods).above(local, b.ownTime),
			row{work: inPods, slipway: seconds(pods)}.above(pods, servers),
		}, nil
	}
	return []row{
		timesAsFast(work, local, "`operator-sdk scorecard`", s.median("sdk")).above(local, b.ownTime),
		timesAsFast(inPods, pods, "`operator-sdk scorecard`", s.median("sdk")).above(pods, servers),
	}, nil
}

// multiplyDefinitions gives each CRD of a bundle nine more like it, in groups of their own.
func multiplyDefinitions(bundle string) error {
	group := regexp.MustCompile(`(?m)^  group: (\S+)`)
	files, err := filepath.Glob(filepath.Join(bundle, "manifests/*"))
	for _, file := range files {
		content, problem := os.ReadFile(file)
		err = errors.Join(err, problem)
		found := group.FindSubmatch(content)
		for number := 1; number < 10 && found != nil; number++ {
			err = errors.Join(err, rewrite(file, fmt.Sprintf("%s.%d.yaml", file, number), func(text string) string {
				return strings.ReplaceAll(text, string(found[1]), fmt.Sprintf("copy%d.%s", number, found[1]))
			}))
		}
	}
	return err
}

func (b *bench) largeBundle() ([]row, error) {
	small, title, smallProblem := b.copyBundle("cryostat", "small")
	large, _, largeProblem := b.copyBundle("cryostat", "large")
	err := errors.Join(smallProblem, largeProblem, multiplyDefinitions(large))
	s := series{}
	for round := 0; round < 2*b.rounds && err == nil; round++ {
		err = inTurn(round, func() error { return s.score("small", b.slipway, small) }, func() error { return s.score("large", b.slipway, large) })
	}
	if err != nil {
		return nil, err
	}
	work, peak := "The six on "+title+" with ten times its CRDs", s.peakMegabytes("large")
	return []row{
		timesAsLong(work, s.median("large"), "as it is", s.median("small")).above(s.median("large"), b.ownTime),
		b.resident(work, peak),
	}, nil
}
