package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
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

// ownProcesses gives the /proc directories of `root` and those of its descendants that run the same program.
func ownProcesses(root int) []string {
	own := []string{fmt.Sprint("/proc/", root)}
	program, _ := os.Readlink(own[0] + "/exe")
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, each := range all {
		parent, _ := sumOver(parentLine, each+"/status")
		if other, _ := os.Readlink(each + "/exe"); parent == root && other == program {
			pid, _ := strconv.Atoi(strings.TrimPrefix(each, "/proc/"))
			own = append(own, ownProcesses(pid)...)
		}
	}
	return own
}

func (b *bench) idleRows(owner int, where string, limit float64) ([]row, error) {
	const span = 30 * time.Second
	time.Sleep(2 * time.Second)
	processes := ownProcesses(owner)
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
