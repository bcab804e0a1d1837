// Command bench times Slipway beside its peers, on the same programs and in the same run, and prints
// medians and ratios as a Markdown table. `./dev bench` builds and runs it.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	log.SetFlags(0)
	slipway := flag.String("slipway", "", "the slipway program")
	envtest := flag.String("envtest", "", "the program built from ./envtest")
	rounds := flag.Int("rounds", 5, "runs of each contender")
	only := flag.String("only", "start,thousand,two,scale", "the benchmarks to run")
	flag.Parse()
	if err := runAll(*slipway, *envtest, *rounds, strings.Split(*only, ",")); err != nil {
		log.Fatal(err)
	}
}

func runAll(slipway, envtest string, rounds int, only []string) error {
	scratch, err := os.MkdirTemp("", "slipway-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := os.Setenv("SLIPWAY_STATE_DIR", filepath.Join(scratch, "state")); err != nil {
		return err
	}

	b := &bench{slipway: slipway, envtest: envtest, rounds: rounds, scratch: scratch}
	if err := b.findComponents(); err != nil {
		return err
	}
	benchmarks := []struct {
		name string
		run  func() ([]row, error)
	}{{"start", b.start}, {"thousand", b.thousand}, {"two", b.two}, {"scale", b.scale}}

	var rows []row
	for _, benchmark := range benchmarks {
		if !slices.Contains(only, benchmark.name) {
			continue
		}
		log.Printf("measuring: %s", benchmark.name)
		measured, err := benchmark.run()
		if err != nil {
			return fmt.Errorf("%s: %w", benchmark.name, err)
		}
		rows = append(rows, measured...)
	}
	printTable(rows)
	return nil
}
