package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

func (b *bench) component(name string) (string, error) {
	found, err := measure(b.slipway, "components", "path", name)
	return strings.TrimSpace(found.output), err
}

// kwokCluster makes and deletes a cluster of the same three servers, and of kwok's controller, which stands beside kwokctl.
func (b *bench) kwokCluster(kwokctl string) (func() error, error) {
	controllers, err := b.component("kube-controller-manager")
	run := func(arguments ...string) error {
		_, err := measure("env", append([]string{"KWOK_WORKDIR=" + filepath.Join(b.scratch, "kwok"),
			"KUBECONFIG=" + filepath.Join(b.scratch, "kwok.kubeconfig"), "KWOK_KUBECTL_BINARY=" + b.kubectl, kwokctl}, arguments...)...)
		return err
	}
	return func() error {
		return errors.Join(run("create", "cluster", "--runtime", "binary", "--disable-kube-scheduler",
			"--etcd-binary", os.Getenv("TEST_ASSET_ETCD"), "--kube-apiserver-binary", os.Getenv("TEST_ASSET_KUBE_APISERVER"),
			"--kube-controller-manager-binary", controllers, "--kwok-controller-binary", filepath.Join(filepath.Dir(kwokctl), "kwok")),
			run("delete", "cluster"))
	}, err
}

func (b *bench) start() ([]row, error) {
	s := series{}
	contenders := []func() error{
		func() error { return s.record("slipway", b.slipway, "run", "--", "true") },
		func() error { return s.record("envtest", b.envtest) },
		b.recordServers(s),
	}
	if kwokctl := os.Getenv("KWOKCTL_BINARY"); kwokctl != "" {
		cycle, err := b.kwokCluster(kwokctl)
		if err != nil {
			return nil, err
		}
		contenders = append(contenders, func() error { return s.time("kwokctl", cycle) })
	}
	if err := s.inRounds(2*b.rounds, contenders...); err != nil {
		return nil, err
	}
	const work = "Start and stop a control plane"
	rows := []row{timesAsFast(work, s.median("slipway"), "envtest", s.median("envtest")).above(s.median("slipway"), s.servers("servers"))}
	if s["kwokctl"] != nil {
		rows = append(rows, timesAsFast(work, s.median("slipway"), "`kwokctl`", s.median("kwokctl")))
	}
	return rows, nil
}
