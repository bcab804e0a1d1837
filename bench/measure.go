package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A sample is one run of a program.
type sample struct {
	seconds  float64
	megabyte float64 // peak resident memory
	output   string
}

func measure(program string, arguments ...string) (sample, error) {
	var output, problems bytes.Buffer
	command := exec.Command(program, arguments...)
	command.Stdout, command.Stderr = &output, &problems
	started := time.Now()
	if err := command.Run(); err != nil {
		return sample{}, fmt.Errorf("%s: %w\n%s", command, err, &problems)
	}
	elapsed := time.Since(started)
	kibibytes := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	return sample{elapsed.Seconds(), float64(kibibytes) * 1024 / 1e6, output.String()}, nil
}

// A series collects samples by contender.
type series map[string][]sample

// add runs a program, and refuses the sample unless `count` of its lines end in `outcome`.
func (s series) add(name, outcome string, count int, program string, arguments ...string) error {
	taken, err := measure(program, arguments...)
	if err != nil {
		return err
	}
	if got := strings.Count(taken.output, outcome+"\n"); got != count {
		return fmt.Errorf("%s reported %d objects as %q, not %d", name, got, outcome, count)
	}
	s[name] = append(s[name], taken)
	return nil
}

// record runs a program whose exit code is proof enough.
func (s series) record(name, program string, arguments ...string) error {
	taken, err := measure(program, arguments...)
	s[name] = append(s[name], taken)
	return err
}

func (s series) median(name string) float64 {
	var times []float64
	for _, each := range s[name] {
		times = append(times, each.seconds)
	}
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2
}

func (s series) peakMegabytes(name string) float64 {
	peak := 0.0
	for _, each := range s[name] {
		peak = max(peak, each.megabyte)
	}
	return peak
}

// inTurn runs the contenders starting from another one each round, so that none always meets a cold server.
func inTurn(round int, contenders ...func() error) error {
	for i := range contenders {
		if err := contenders[(round+i)%len(contenders)](); err != nil {
			return err
		}
	}
	return nil
}
