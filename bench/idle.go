package main

import (
	"errors"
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

// idleUse is what some processes take while nothing happens.
type idleUse struct{ megabytes, cores float64 }

const idleSpan = 30 * time.Second

func idleUseOf(processes []string) (idleUse, error) {
	var memory, threads []string
	for _, each := range processes {
		tasks, _ := filepath.Glob(each + "/task/*/schedstat")
		memory, threads = append(memory, each+"/smaps_rollup"), append(threads, tasks...)
	}
	before, early := sumOver(runningTime, threads...)
	time.Sleep(idleSpan)
	after, late := sumOver(runningTime, threads...)
	kibibytes, err := sumOver(proportionalLine, memory...)
	return idleUse{float64(kibibytes) * 1024 / 1e6, float64(after-before) / float64(idleSpan)}, errors.Join(early, late, err)
}

func (use idleUse) row(work string) row {
	return row{work: work, slipway: fmt.Sprintf("%.2f %% of a core, %.0f MB proportional", 100*use.cores, use.megabytes)}
}

// ownIdleRow is about those of the owner's processes that run Slipway itself.
func ownIdleRow(owner int, where string) (row, error) {
	time.Sleep(2 * time.Second)
	processes, _ := processesBelow(owner)
	use, err := idleUseOf(processes)
	return use.row(fmt.Sprintf("Slipway's own %d processes %s", len(processes), where)), err
}

func (b *bench) idleCluster(flags ...string) (use idleUse, err error) {
	err = holding(b.slipway, flags, "KUBECONFIG", func(owner int, _ string) (err error) {
		time.Sleep(idleSpan / 2)
		own, others := processesBelow(owner)
		use, err = idleUseOf(append(own, others...))
		return err
	})
	return use, err
}

func (b *bench) idle() ([]row, error) {
	plane, first := b.idleCluster()
	one, second := b.idleCluster("--node")
	ten, third := b.idleCluster("--nodes=10")
	further := idleUse{(ten.megabytes - one.megabytes) / 9, (ten.cores - one.cores) / 9}
	return []row{plane.row("An idle control plane"), one.row("An idle cluster with one node"), further.row("Each further idle node")},
		errors.Join(first, second, third)
}
