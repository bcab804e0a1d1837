package main

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// untilPrintedTime runs a program that prints the time of day, and counts only the seconds until then.
func (s series) untilPrintedTime(name, program string, arguments ...string) error {
	launched := time.Now()
	taken, err := measure(program, arguments...)
	if err != nil {
		return err
	}
	printed, err := strconv.ParseFloat(strings.TrimSpace(taken.output), 64)
	s[name] = append(s[name], sample{seconds: printed - float64(launched.UnixMicro())/1e6})
	return err
}

func (b *bench) node() ([]row, error) {
	if _, err := measure(b.slipway, "run", "--node", "--", "true"); err != nil { // makes the seed, if there is none
		return nil, err
	}
	s := series{}
	for round := range 2 * b.rounds {
		err := inTurn(round,
			func() error { return s.untilPrintedTime("slipway", b.slipway, "run", "--node", "--", "date", "+%s.%N") },
			func() error { return s.untilPrintedTime("sequential", b.sequential) },
			func() error { return s.add("envtest", "", 0, b.envtest) },
			b.recordServers(s, "--node"))
		if err != nil {
			return nil, err
		}
	}
	for range b.rounds {
		if err := b.removeWithPods(s); err != nil {
			return nil, err
		}
	}
	const work = "A node, until a pod can be created"
	return []row{
		timesAsFast(work, s.median("slipway"), "the same programs in sequence", s.median("sequential"), 1.25).
			above(s.median("slipway"), s.servers("servers")),
		timesAsFast(work, s.median("slipway"), "envtest's start and stop", s.median("envtest"), 1),
		timesAsLong("Removing a node with 10 pods", s.median("delete"), "its start", s.median("create"), 0.25).
			above(s.median("delete"), b.ownTime),
	}, nil
}

const tenPods = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: ten}
spec:
  replicas: 10
  selector: {matchLabels: {app: ten}}
  template:
    metadata: {labels: {app: ten}}
    spec: {containers: [{name: main, image: "idle:1"}]}
`

func (b *bench) removeWithPods(s series) error {
	file, err := b.write("ten.yaml", tenPods)
	if err != nil {
		return err
	}
	if err := s.add("create", "created", 1, b.slipway, "cluster", "create", "ten", "--node"); err != nil {
		return err
	}
	_, packing := measure(b.slipway, "image", "pack", "sleep", "--tag", "idle:1", "--cluster", "ten", "--", "1d")
	_, applying := measure(b.slipway, "apply", "--cluster", "ten", "-f", file, "--wait")
	return errors.Join(packing, applying, s.add("delete", "deleted", 1, b.slipway, "cluster", "delete", "ten"))
}

type push struct {
	sample
	BlobsSent, BytesSent int
}

func (b *bench) push(registry, bulk, setting string) (push, error) {
	small, err := b.write("setting", setting)
	if err != nil {
		return push{}, err
	}
	taken, err := measure(b.slipway, "image", "pack", "true", "--tag", registry+"/bulky", "--add", bulk+":/bulk", "--add", small+":/setting", "-o", "json")
	if err != nil {
		return push{}, err
	}
	var result struct{ Images [1]push }
	err = json.Unmarshal([]byte(taken.output), &result)
	result.Images[0].sample = taken
	return result.Images[0], err
}

func (b *bench) randomFile(megabytes int64) (string, error) {
	path := filepath.Join(b.scratch, fmt.Sprint("random-", megabytes))
	return path, writeRandom(path, megabytes*1e6)
}

func writeRandom(path string, size int64) error {
	made := os.MkdirAll(filepath.Dir(path), 0o700)
	file, err := os.Create(path)
	if err != nil {
		return errors.Join(made, err)
	}
	_, err = io.CopyN(file, rand.Reader, size)
	return errors.Join(err, file.Close())
}

func (b *bench) images() (rows []row, err error) {
	small, smallProblem := b.randomFile(20)
	large, largeProblem := b.randomFile(200)
	if err := errors.Join(smallProblem, largeProblem); err != nil {
		return nil, err
	}
	err = holding(b.slipway, []string{"--node"}, "SLIPWAY_REGISTRY", func(owner int, registry string) error {
		var pushes [4]push
		for i, each := range [][2]string{{small, "a"}, {large, "a"}, {large, "a"}, {large, "b"}} {
			if pushes[i], err = b.push(registry, each[0], each[1]); err != nil {
				return err
			}
		}
		lesser, first, again, edited := pushes[0], pushes[1], pushes[2], pushes[3]
		s := series{}
		if err := s.time("hash", func() error { return hashFile(large) }); err != nil {
			return err
		}
		sent := func(work string, p push, target string, met bool) row {
			r := timesAsFast(work, p.seconds, "the first push", first.seconds, 0)
			r.slipway, r.target, r.met = fmt.Sprintf("%d blobs, %d bytes, %s", p.BlobsSent, p.BytesSent, r.slipway), target, met
			return r.above(p.seconds, floor{"hashing the file", s.median("hash")})
		}
		rows = []row{
			sent("Pushing a 200 MB image again", again, "no blob", again.BlobsSent == 0),
			sent("The same with one small layer new", edited, "that layer, and the configuration", edited.BlobsSent == 2 && edited.BytesSent < 4096),
			withoutGrowth("Packing and pushing 200 MB", fmt.Sprintf("%.0f MB resident", first.megabyte),
				fmt.Sprintf("with 20 MB: %.0f MB", lesser.megabyte), first.megabyte/lesser.megabyte).above(first.megabyte, b.ownMemory),
		}
		idle, err := b.idleRows(owner, "beside an idle node", 30)
		rows = append(rows, idle...)
		return err
	})
	return rows, err
}
