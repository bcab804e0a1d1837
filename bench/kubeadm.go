package main

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

//go:embed kubeadm.sh
var kubeadmScript []byte

// withKubeadm times kubeadm's way to a node, from images of the programs that Slipway runs.
func (b *bench) withKubeadm(s series, kubeadm string) error {
	shared := filepath.Join(b.scratch, "kubeadm")
	version, first := measure(kubeadm, "version", "-o", "short")
	tag := strings.TrimSpace(version.output)
	ctr, second := b.component("ctr")
	err := errors.Join(first, second, os.MkdirAll(shared, 0o755), os.WriteFile(filepath.Join(shared, "kubeadm.sh"), kubeadmScript, 0o644))
	flags := []string{"--node", "--mount", shared + ":/peer:ro", "--mount", kubeadm + ":/peers/kubeadm:ro",
		"--mount", b.kubectl + ":/peers/kubectl:ro", "--mount", ctr + ":/peers/ctr:ro"}
	return errors.Join(err, holding(b.slipway, flags, "SLIPWAY_REGISTRY SLIPWAY_CLUSTER_DIR", func(_ int, values string) error {
		registry, directory, _ := strings.Cut(values, " ")
		inside := func(arguments ...string) (sample, error) {
			return measure("env", append([]string{"SLIPWAY_CLUSTER_DIR=" + directory, b.slipway}, arguments...)...)
		}
		for _, image := range [][]string{{"kube-apiserver", "kube-apiserver:" + tag}, {"kube-controller-manager", "kube-controller-manager:" + tag},
			{"kube-scheduler", "kube-scheduler:" + tag}, {"etcd", "etcd:3"}, {"catatonit", "pause:3", "--", "-P"}} {
			program, first := b.component(image[0])
			_, second := inside(append([]string{"image", "pack", program, "--user=0", "--env=PATH=/", "--tag", registry + "/" + image[1]}, image[2:]...)...)
			if err := errors.Join(first, second); err != nil {
				return err
			}
		}
		for range b.rounds {
			printed, err := inside("cluster", "node", "exec", "slipway", "--", "bash", "/peer/kubeadm.sh", "/peers", registry, tag)
			if err != nil {
				return err
			}
			var began, ended float64
			if _, err := fmt.Sscan(printed.output, &began, &ended); err != nil {
				return err
			}
			s["kubeadm"] = append(s["kubeadm"], sample{seconds: ended - began})
		}
		return nil
	}))
}
