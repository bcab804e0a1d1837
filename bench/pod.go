package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

const idlePod = "{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {containers: [{name: main, image: 'idle:1'}]}}"

const clusterWithPod = `version: 1
cluster: {kind: node}
images: [{program: %q, tag: "idle:1", args: [sleep, 1d]}]
manifests: [pod.yaml]
wait: true
`

var containerdStep = regexp.MustCompile(`time="([^"]+)" level=info msg="(RunPodSandbox for|StartContainer for)[^\n]*\n`)

// lastPodInContainerd is the time from the last request for a sandbox to the start of its container.
func lastPodInContainerd(directory string) (sample, error) {
	log, err := os.ReadFile(filepath.Join(directory, "containerd.log"))
	steps := containerdStep.FindAllSubmatch(log, -1)
	if len(steps) < 4 { // each of the two is logged when it begins and when it returns
		return sample{}, errors.Join(err, errors.New("containerd's log tells of no pod"))
	}
	began, first := time.Parse(time.RFC3339Nano, string(steps[len(steps)-4][1]))
	ended, second := time.Parse(time.RFC3339Nano, string(steps[len(steps)-1][1]))
	return sample{seconds: ended.Sub(began).Seconds()}, errors.Join(first, second)
}

func (b *bench) pod() ([]row, error) {
	busybox, first := b.component("busybox")
	_, second := b.write("pod.yaml", fmt.Sprintf(idlePod, "first"))
	config, third := b.write("pod-cluster.yaml", fmt.Sprintf(clusterWithPod, busybox))
	s := series{}
	err := errors.Join(first, second, third, s.inRounds(2*b.rounds,
		func() error { return s.record("whole", b.slipway, "run", "--config", config, "--", "true") },
		func() error { return s.record("envtest", b.envtest) }))
	if err != nil {
		return nil, err
	}
	err = holding(b.slipway, []string{"--config", config}, "SLIPWAY_CLUSTER_DIR", func(_ int, directory string) error {
		for round, rounds := 0, 3*b.rounds; round < rounds; round++ {
			// The pods fall evenly over the kubelet's period of one second.
			time.Sleep(time.Second + time.Second*time.Duration(round)/time.Duration(rounds))
			file, first := b.write("next.yaml", fmt.Sprintf(idlePod, fmt.Sprint("pod-", round)))
			second := s.record("pod", b.slipway, "apply", "--kubeconfig", filepath.Join(directory, "kubeconfig"), "-f", file, "--wait")
			taken, third := lastPodInContainerd(directory)
			if err := errors.Join(first, second, third); err != nil {
				return err
			}
			s["containerd"] = append(s["containerd"], taken)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return []row{
		timesAsFast("A whole run with a node, an image and a ready pod", s.median("whole"), "envtest's start and stop", s.median("envtest")),
		timesAsLong("From creating a pod to Ready", s.median("pod"), "containerd's part", s.median("containerd")),
	}, nil
}
