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
	b := &bench{}
	flag.StringVar(&b.slipway, "slipway", "", "the slipway program")
	flag.StringVar(&b.envtest, "envtest", "", "the program built from ./envtest")
	flag.StringVar(&b.sequential, "sequential", "", "the program built from ./sequential")
	flag.StringVar(&b.namespacer, "namespace", "", "the program built from ./namespace")
	flag.IntVar(&b.rounds, "rounds", 5, "runs of each contender")
	only := flag.String("only", "", "the benchmarks to run, with commas (default: all)")
	await := flag.String("await", "", "measure nothing, but ask this URL until it answers with the argument")
	chart := flag.String("chart", "", "measure nothing, but draw the table of this page as SVG")
	discard := flag.Bool("discard", false, "measure nothing, but read the streams of -send")
	send := flag.String("send", "", "measure only a TCP stream to this host")
	flag.Parse()
	var err error
	switch {
	case *await != "":
		err = awaitAnswer(*await, flag.Arg(0))
	case *chart != "":
		err = drawChart(*chart)
	case *discard:
		err = discardStreams()
	case *send != "":
		err = sendStream(*send)
	default:
		err = b.runAll(strings.FieldsFunc(*only, func(r rune) bool { return r == ',' }))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func (b *bench) runAll(only []string) error {
	scratch, err := os.MkdirTemp("", "slipway-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := os.Setenv("SLIPWAY_STATE_DIR", filepath.Join(scratch, "state")); err != nil {
		return err
	}

	b.scratch = scratch
	if err := b.findComponents(); err != nil {
		return err
	}
	if b.ownTime, b.ownMemory, err = b.ownStart(); err != nil {
		return err
	}
	benchmarks := []struct {
		name string
		run  func() ([]row, error)
	}{
		{"start", b.start}, {"stand-ins", b.standIns}, {"suite", b.suite}, {"pool", b.pool}, {"burst", b.burst}, {"snapshot", b.snapshot},
		{"node", b.node}, {"pod", b.pod}, {"nodes", b.nodes}, {"idle", b.idle}, {"throughput", b.throughput},
		{"two", b.two}, {"thousand", b.thousand}, {"scale", b.scale}, {"cleaner", b.testNamespace}, {"images", b.images},
		{"functions", b.functions}, {"list", b.listFunctions}, {"scorecard", b.scorecard}, {"bundle", b.largeBundle},
		{"workspaces", b.workspaces}, {"namespaces", b.namespaces},
	}

	fmt.Println(tableHeading)
	for _, benchmark := range benchmarks {
		if len(only) > 0 && !slices.Contains(only, benchmark.name) {
			continue
		}
		log.Printf("measuring: %s", benchmark.name)
		measured, err := benchmark.run()
		if err != nil {
			return fmt.Errorf("%s: %w", benchmark.name, err)
		}
		for _, each := range measured {
			fmt.Println(each)
		}
	}
	return nil
}
