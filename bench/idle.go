package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"
)

var (
	parentLine       = regexp.MustCompile(`(?m)^PPid:\s+(\d+)`)
	proportionalLine = regexp.MustCompile(`(?m)^Pss:\s+(\d+) kB`)
	runningTime      = regexp.MustCompile(`^(\d+) `)
)

// sumOver adds up the number that `pattern` finds in each file.
func sumOver(pattern *regexp.Regexp, files ...string) (int, error) {
	sum := 0
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			return 0, err
		}
		match := pattern.FindSubmatch(content)
		if match == nil {
			return 0, fmt.Errorf("%s does not match %s", file, pattern)
		}
		number, _ := strconv.Atoi(string(match[1]))
		sum += number
	}
	return sum, nil
}

// processesBelow gives the /proc directories of `root` and its descendants: those that run its program, and the others.
func processesBelow(root int) (own, others []string) {
	children := map[int][]int{}
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, each := range all {
		parent, _ := sumOver(parentLine, each+"/status")
		pid, _ := strconv.Atoi(filepath.Base(each))
		children[parent] = append(children[parent], pid)
	}
	program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", root))
	for queue := []int{root}; len(queue) > 0; queue = append(queue[1:], children[queue[0]]...) {
		directory := fmt.Sprint("/proc/", queue[0])
		if runs, _ := os.Readlink(directory + "/exe"); runs == program {
			own = append(own, directory)
		} else {
			others = append(others, directory)
		}
	}
	return own, others
}

func (b *bench) idleRows(owner int, where string, limit float64) ([]row, error) {
	const span = 30 * time.Second
	time.Sleep(2 * time.Second)
	processes, _ := processesBelow(owner)
	var memory, threads []string
	for _, each := range processes {
		tasks, _ := filepath.Glob(each + "/task/*/schedstat")
		memory, threads = append(memory, each+"/smaps_rollup"), append(threads, tasks...)
	}

	before, err := sumOver(runningTime, threads...)
	if err != nil {
		return nil, err
	}
	time.Sleep(span)
	after, err := sumOver(runningTime, threads...)
	if err != nil {
		return nil, err
	}
	kibibytes, err := sumOver(proportionalLine, memory...)
	busy, megabytes := time.Duration(after-before), float64(kibibytes)*1024/1e6
	work := fmt.Sprintf("Slipway's %d processes %s", len(processes), where)
	return []row{
		{work: work, slipway: fmt.Sprintf("%.0f MB proportional", megabytes), target: fmt.Sprintf("under %g MB", limit), met: megabytes < limit},
		{work: work, slipway: fmt.Sprintf("%.1f ms of CPU in %s", busy.Seconds()*1000, span), target: "none (under one 10 ms tick)", met: busy < 10*time.Millisecond},
	}, err
}
