package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

type bench struct {
	slipway, envtest, sequential, namespacer, kubectl string
	rounds                                            int
	scratch                                           string
	ownTime, ownMemory                                floor
}

// findComponents points envtest at the programs that Slipway uses.
func (b *bench) findComponents() error {
	for _, name := range []string{"etcd", "kube-apiserver", "kubectl"} {
		path, err := b.component(name)
		if err != nil {
			return err
		}
		variable := "TEST_ASSET_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		if err := os.Setenv(variable, path); err != nil {
			return err
		}
	}
	b.kubectl = os.Getenv("TEST_ASSET_KUBECTL")
	return errors.Join(os.Setenv("KUBECACHEDIR", filepath.Join(b.scratch, "kubectl")), os.Unsetenv("USE_EXISTING_CLUSTER"))
}

func (b *bench) write(name, content string) (string, error) {
	path := filepath.Join(b.scratch, name)
	return path, os.WriteFile(path, []byte(content), 0o600)
}

func applying(c *cluster, file, namespace string, more ...string) []string {
	return append([]string{"apply", "--kubeconfig", c.kubeconfig, "-f", file, "-n", namespace}, more...)
}

func (b *bench) thousand() ([]row, error) {
	const count = 1000
	objects := configMaps(count)
	file, err := b.write("thousand.yaml", asManifest(objects))
	if err != nil {
		return nil, err
	}
	s := series{}
	for round := range b.rounds {
		err := withCluster(b.slipway, func(c *cluster) error {
			namespaces := 0
			inNewNamespace := func(work func(namespace string) error) func() error {
				return func() error {
					namespaces++
					namespace := fmt.Sprint("bench-", namespaces)
					return errors.Join(c.createNamespace(namespace), work(namespace))
				}
			}
			twice := func(name, first, second, program string, more ...string) func() error {
				return inNewNamespace(func(namespace string) error {
					arguments := applying(c, file, namespace, more...)
					return errors.Join(s.add(name, first, count, program, arguments...),
						s.add(name+" again", second, count, program, arguments...))
				})
			}
			bareAs := func(name string) func() error {
				return inNewNamespace(func(namespace string) error {
					taken, err := c.bareApply(objects, namespace)
					s[name] = append(s[name], taken)
					return errors.Join(err, s.time(name+" list", func() error { return c.bareList(namespace) }))
				})
			}
			slipway, bare := twice("slipway", "created", "unchanged", b.slipway), bareAs("bare")
			kubectl := twice("kubectl", "serverside-applied", "serverside-applied", b.kubectl, "--server-side")
			// The two that are closest run three times, to tell them apart through the noise.
			return errors.Join(b.warmUp(c), bareAs("warm-up")(), inTurn(round, slipway, bare, kubectl, bare, slipway, bare, slipway))
		})
		if err != nil {
			return nil, err
		}
	}
	const first, peer = "First apply of 1,000 ConfigMaps", "`kubectl apply --server-side`"
	return []row{
		timesAsFast(first, s.median("slipway"), peer, s.median("kubectl")).above(s.median("slipway"), s.bare("bare")),
		timesAsLong(first, s.median("slipway"), "bare concurrent requests", s.median("bare")),
		timesAsFast("Apply 1,000 unchanged ConfigMaps", s.median("slipway again"), peer, s.median("kubectl again")).
			above(s.median("slipway again"), floor{"one bare list", s.median("bare list")}),
	}, nil
}

// warmUp fills both programs' caches for this cluster, as any earlier command would have.
func (b *bench) warmUp(c *cluster) error {
	file, err := b.write("two.yaml", twoObjects)
	if err != nil {
		return err
	}
	_, theirs := measure(b.kubectl, applying(c, file, "default")...)
	_, ours := measure(b.slipway, applying(c, file, "default")...)
	return errors.Join(theirs, ours)
}

func (b *bench) two() ([]row, error) {
	file, err := b.write("two.yaml", twoObjects)
	if err != nil {
		return nil, err
	}
	s := series{}
	err = withCluster(b.slipway, func(c *cluster) error {
		failure := b.warmUp(c)
		for round := 0; round < 6*b.rounds && failure == nil; round++ {
			contender := func(name, program string) func() error {
				namespace := fmt.Sprintf("%s-%d", name, round)
				return func() error {
					return errors.Join(c.createNamespace(namespace), s.add(name, "created", 2, program, applying(c, file, namespace)...))
				}
			}
			failure = inTurn(round, contender("slipway", b.slipway), contender("kubectl", b.kubectl), func() error {
				namespace := fmt.Sprint("bare-", round)
				return errors.Join(c.createNamespace(namespace), s.time("bare", func() error { return c.bareTwo(namespace) }))
			})
		}
		return failure
	})
	if err != nil {
		return nil, err
	}
	return []row{timesAsFast("Apply 2 objects", s.median("slipway"), "`kubectl apply`", s.median("kubectl")).
		above(s.median("slipway"), s.bare("bare"))}, nil
}

func (b *bench) scale() ([]row, error) {
	s := series{}
	contender := func(name string, count int) func() error {
		return func() error {
			file, err := b.write(name+".yaml", asManifest(configMaps(count)))
			if err != nil {
				return err
			}
			return withCluster(b.slipway, func(c *cluster) error {
				return errors.Join(c.createNamespace(name), s.add(name, "created", count, b.slipway, applying(c, file, name)...))
			})
		}
	}
	bare := func() error {
		return withCluster(b.slipway, func(c *cluster) error {
			first := c.createNamespace("bare")
			taken, second := c.bareApply(configMaps(10000), "bare")
			s["bare"] = append(s["bare"], taken)
			return errors.Join(first, second)
		})
	}
	for round := range (b.rounds + 1) / 2 {
		if err := inTurn(round, contender("small", 1000), contender("large", 10000), bare); err != nil {
			return nil, err
		}
	}
	const work = "First apply of 10,000 ConfigMaps"
	peak := s.peakMegabytes("large")
	return []row{
		timesAsLong(work, s.median("large"), "Slipway with 1,000", s.median("small")).above(s.median("large"), s.bare("bare")),
		b.resident(work, peak),
	}, nil
}
