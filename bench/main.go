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
	only := flag.String("only", "start,thousand,two,scale,node,nodes,throughput,images,scorecard,bundle,functions,list,workspaces,namespaces,pool,snapshot,cleaner", "the benchmarks to run")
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
		err = b.runAll(strings.Split(*only, ","))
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
	}{{"start", b.start}, {"thousand", b.thousand}, {"two", b.two}, {"scale", b.scale}, {"node", b.node},
		{"nodes", b.nodes}, {"throughput", b.throughput}, {"images", b.images},
		{"scorecard", b.scorecard}, {"bundle", b.largeBundle}, {"functions", b.functions}, {"list", b.listFunctions},
		{"workspaces", b.workspaces}, {"namespaces", b.namespaces}, {"pool", b.pool}, {"stand-ins", b.standIns}, {"snapshot", b.snapshot}, {"cleaner", b.testNamespace}}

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
