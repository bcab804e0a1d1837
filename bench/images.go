package main

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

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

// programFile writes 200 MB of real programs, which no registry or cache has seen.
func (b *bench) programFile() (string, error) {
	path := filepath.Join(b.scratch, "programs")
	_, err := measure("sh", "-c", `{ echo "$1"; cat "$2" "$2" "$2"; } | head -c 200000000 >"$0"`, path, rand.Text(), os.Getenv("TEST_ASSET_KUBE_APISERVER"))
	return path, err
}

// newImages times the delivery of images whose one large layer is new.
func (b *bench) newImages(directory, registry string) ([]row, error) {
	s := series{}
	afresh := func(work func(file string) error) func() error {
		return func() error {
			file, err := b.programFile()
			return errors.Join(err, work(file))
		}
	}
	packing := func(name, tag string) func() error {
		return afresh(func(file string) error {
			return s.record(name, "env", "SLIPWAY_CLUSTER_DIR="+directory, b.slipway, "image", "pack", "true", "--tag", tag, "--add", file+":/bulk")
		})
	}
	contenders := []func() error{packing("push", registry+"/pushed"), packing("load", "loaded:1"),
		afresh(func(file string) error { return s.time("hash", func() error { return hashFile(file) }) })}
	if crane := os.Getenv("CRANE_BINARY"); crane != "" {
		contenders = append(contenders, afresh(func(file string) error {
			_, err := measure("tar", "-cf", file+".tar", "-C", b.scratch, filepath.Base(file))
			return errors.Join(err, s.record("crane", crane, "append", "--new_layer", file+".tar", "--new_tag", registry+"/crane"))
		}))
	}
	if err := s.inRounds(b.rounds, contenders...); err != nil {
		return nil, err
	}
	hashing := floor{"hashing the file", s.median("hash")}
	return []row{s.beside("Pack and push 200 MB", "push", "crane", "`crane append`").above(s.median("push"), hashing),
		row{work: "Pack 200 MB, load it into a node and unpack it", slipway: seconds(s.median("load"))}.above(s.median("load"), hashing)}, nil
}

// repeatedPushes shows what is sent again, and that memory does not grow with an image.
func (b *bench) repeatedPushes(registry string) ([]row, error) {
	small, smallProblem := b.randomFile(20)
	large, largeProblem := b.randomFile(200)
	err := errors.Join(smallProblem, largeProblem)
	var pushes [4]push
	for i, each := range [][2]string{{small, "a"}, {large, "a"}, {large, "a"}, {large, "b"}} {
		if err == nil {
			pushes[i], err = b.push(registry, each[0], each[1])
		}
	}
	lesser, first, again, edited := pushes[0], pushes[1], pushes[2], pushes[3]
	sent := func(work string, p push) row {
		r := timesAsLong(work, p.seconds, "the first push", first.seconds)
		r.slipway = fmt.Sprintf("%d blobs, %d bytes, %s", p.BlobsSent, p.BytesSent, r.slipway)
		return r
	}
	return []row{
		sent("Push 200 MB of random bytes again", again),
		sent("Push them again with one small layer new", edited),
		timesAsMuch("Pack and push 200 MB of random bytes", fmt.Sprintf("%.0f MB resident", first.megabyte),
			fmt.Sprintf("with 20 MB: %.0f MB", lesser.megabyte), first.megabyte/lesser.megabyte).above(first.megabyte, b.ownMemory),
	}, err
}

func (b *bench) images() (rows []row, err error) {
	err = holding(b.slipway, []string{"--node"}, "SLIPWAY_REGISTRY SLIPWAY_CLUSTER_DIR", func(owner int, values string) error {
		registry, directory, _ := strings.Cut(values, " ")
		idle, first := ownIdleRow(owner, "beside an idle node")
		fresh, second := b.newImages(directory, registry)
		repeated, third := b.repeatedPushes(registry)
		rows = append(append(fresh, repeated...), idle)
		return errors.Join(first, second, third)
	})
	return rows, err
}
