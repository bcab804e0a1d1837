package main

import (
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

const smallTemplate = `{apiVersion: v1, kind: Namespace, metadata: {name: welcome}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: info, namespace: welcome}, data: {name: "{{ .ClusterName }}"}}`

const crdTemplate = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: boats.harbor.slipway.dev}
spec:
  group: harbor.slipway.dev
  scope: Cluster
  names: {kind: Boat, plural: boats}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
{apiVersion: harbor.slipway.dev/v1, kind: Boat, metadata: {name: first}}`

const megabytesPerMebibyte = (1 << 20) / 1e6

var peakLine = regexp.MustCompile(`(?m)^VmHWM:\s+(\d+) kB`)

// whileRunning gives `work` a way to read the program's peak memory in MiB.
func whileRunning(words []string, work func(peak func() (float64, error)) error) error {
	agent := exec.Command(words[0], words[1:]...)
	if err := agent.Start(); err != nil {
		return err
	}
	err := work(func() (float64, error) {
		kibibytes, err := sumOver(peakLine, fmt.Sprintf("/proc/%d/status", agent.Process.Pid))
		return float64(kibibytes) / 1024, err
	})
	err = errors.Join(err, agent.Process.Signal(syscall.SIGKILL))
	_ = agent.Wait() // it says that it was killed
	return err
}

// configure gives a cluster one target, labelled with its name, and its template.
func (b *bench) configure(c *cluster, name, template, more string) error {
	file, err := b.write("target.yaml", fmt.Sprintf(`%[3]s
---
{apiVersion: initialization.kcp.io/v1alpha1, kind: InitTemplate, metadata: {name: %[1]s}, spec: {template: %[2]q}}
---
apiVersion: initialization.kcp.io/v1alpha1
kind: InitTarget
metadata: {name: %[1]s, labels: {name: %[1]s}}
spec: {workspaceTypeRef: {name: %[1]s, path: root}, sources: [{template: {name: %[1]s}}]}`, name, template, more))
	if err == nil {
		_, err = measure(b.slipway, "apply", "--kubeconfig", c.kubeconfig, "-k", "deploy/agent/crds", "-f", file, "--wait")
	}
	return err
}

// A tenancy is one WorkspaceType, and a watch of its initializing workspaces.
type tenancy struct {
	*cluster
	name   string
	events *watch
	made   int
}

func (b *bench) withType(c *cluster, name, template string, work func(*tenancy) error) error {
	err := b.configure(c, name, template,
		fmt.Sprintf("{apiVersion: tenancy.kcp.io/v1alpha1, kind: WorkspaceType, metadata: {name: %s}, spec: {initializer: true}}", name))
	if err != nil {
		return err
	}
	events, err := c.watch(strings.TrimSuffix(c.host, "/clusters/root") + "/services/initializingworkspaces/root:" + name +
		"/clusters/*/apis/core.kcp.io/v1alpha1/logicalclusters")
	if err != nil {
		return err
	}
	defer events.close()
	return work(&tenancy{cluster: c, name: name, events: events})
}

// add returns when the workspace is visible to agents.
func (t *tenancy) add() (time.Time, error) {
	t.made++
	err := t.send(http.MethodPost, "/apis/tenancy.kcp.io/v1alpha1/workspaces", "application/json", fmt.Sprintf(
		`{"apiVersion":"tenancy.kcp.io/v1alpha1","kind":"Workspace","metadata":{"name":"%[1]s-%[2]d"},"spec":{"type":{"name":%[1]q,"path":"root"}}}`, t.name, t.made))
	if err != nil {
		return time.Time{}, err
	}
	return t.events.await(1, func(e event) bool { return e.Type == "ADDED" })
}

func (t *tenancy) awaitReleased(count int) (time.Time, error) {
	return t.events.await(count, func(e event) bool { return len(e.Object.Status.Initializers) == 0 })
}

// oneByOne leaves out the first workspace, which waits for the agent's start.
func (t *tenancy) oneByOne(agent []string, count int) (samples []sample, err error) {
	err = whileRunning(agent, func(func() (float64, error)) error {
		for range count + 1 {
			seen, first := t.add()
			released, second := t.awaitReleased(1)
			if err := errors.Join(first, second); err != nil {
				return err
			}
			samples = append(samples, sample{seconds: released.Sub(seen).Seconds()})
			time.Sleep(time.Second) // kcp finishes that workspace
		}
		samples = samples[1:]
		return nil
	})
	return samples, err
}

func (s series) backlog(t *tenancy, agent []string, count int) (samples []sample, err error) {
	for range count {
		if _, err := t.add(); err != nil {
			return nil, err
		}
	}
	time.Sleep(3 * time.Second)
	started := time.Now()
	err = s.serving("for "+agent[0], func() error {
		return whileRunning(agent, func(peak func() (float64, error)) error {
			released, first := t.awaitReleased(count)
			mebibytes, second := peak()
			samples = []sample{{seconds: released.Sub(started).Seconds(), megabyte: mebibytes}}
			return errors.Join(first, second)
		})
	})
	time.Sleep(3 * time.Second)
	return samples, err
}

func (b *bench) workspaces() (rows []row, err error) {
	peer := os.Getenv("INIT_AGENT_BINARY")
	if peer == "" {
		log.Print("left out: INIT_AGENT_BINARY is not set")
		return nil, nil
	}
	s := series{}
	err = withServer(b.slipway, []string{"--kcp"}, func(c *cluster) error {
		types := 0
		compare := func(round int, work, template string, run func(*tenancy, []string, int) ([]sample, error), count int) error {
			contender := func(who string, program ...string) func() error {
				return func() error {
					types++
					return b.withType(c, fmt.Sprint("type", types), template, func(t *tenancy) error {
						samples, err := run(t, slices.Concat(program, []string{"--kubeconfig", c.kubeconfig, "--config-workspace", "root",
							"--init-target-selector", "name=" + t.name, "--metrics-address", "0"}), count)
						s[who+work] = append(s[who+work], samples...)
						return err
					})
				}
			}
			return inTurn(round, contender("our ", b.slipway, "agent"), contender("their ", peer))
		}
		for round := range (b.rounds + 1) / 2 {
			for number := range 3 {
				name := fmt.Sprintf("bare%d-%d", round, number)
				if err := errors.Join(s.time("bare small", func() error { return c.bareNamespaces(name, 1) }),
					s.time("bare crd", func() error { return c.bareDefinition(name) })); err != nil {
					return err
				}
			}
			if err := errors.Join(compare(round, "small", smallTemplate, (*tenancy).oneByOne, 5),
				compare(round, "crd", crdTemplate, (*tenancy).oneByOne, 2),
				compare(round, "backlog", smallTemplate, s.backlog, 50)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	against := func(title, work string, least floor) row {
		return timesAsFast(title, s.median("our "+work), "init-agent", s.median("their "+work)).above(s.median("our "+work), least)
	}
	memory := s.peakMegabytes("our backlog")
	return []row{
		against("One workspace: a Namespace and a ConfigMap", "small", s.bare("bare small")),
		against("One workspace: a CRD and an instance", "crd", s.bare("bare crd")),
		against("A backlog of 50 workspaces", "backlog", s.servers("for "+b.slipway)),
		row{work: "A backlog of 50 workspaces", slipway: fmt.Sprintf("%.0f MiB resident", memory),
			peer: fmt.Sprintf("init-agent %.0f MiB", s.peakMegabytes("their backlog"))}.
			above(memory*megabytesPerMebibyte, b.ownMemory),
	}, nil
}

// fillNamespaces times a running agent from the first of `count` new namespaces until it has marked the last.
func (c *cluster) fillNamespaces(events *watch, prefix string, count int) (float64, error) {
	started := time.Now()
	for number := range count {
		name := fmt.Sprint(prefix, number)
		err := c.create("/api/v1/namespaces/"+name, fmt.Sprintf(`{"apiVersion":"v1","kind":"Namespace","metadata":{"name":%q,"labels":{"slipway.dev/init":"berth"}}}`, name))
		if err != nil {
			return 0, err
		}
	}
	done, err := events.await(count, func(e event) bool { return e.Object.Metadata.Annotations["slipway.dev/initialized"] != "" })
	return done.Sub(started).Seconds(), err
}

func (b *bench) namespaces() (rows []row, err error) {
	s := series{}
	err = withCluster(b.slipway, func(c *cluster) error {
		first := b.configure(c, "berth", `{apiVersion: v1, kind: ConfigMap, metadata: {name: info}, data: {name: "{{ .Namespace }}"}}`, "")
		events, second := c.watch(c.host + "/api/v1/namespaces")
		if err := errors.Join(first, second); err != nil {
			return err
		}
		defer events.close()
		agent := []string{b.slipway, "agent", "--namespaces", "--kubeconfig", c.kubeconfig, "--metrics-address", "0"}
		return whileRunning(agent, func(peak func() (float64, error)) error {
			for index, count := range []int{10, 100, 1000, 100, 1000, 100, 1000} {
				took, first := c.fillNamespaces(events, fmt.Sprintf("n%d-", index), count)
				mebibytes, second := peak()
				if err := errors.Join(first, second); err != nil {
					return err
				}
				s[fmt.Sprint(count)] = append(s[fmt.Sprint(count)], sample{seconds: took, megabyte: mebibytes})
			}
			return nil
		})
	})
	err = errors.Join(err, withCluster(b.slipway, func(c *cluster) error {
		return s.time("bare", func() error { return c.bareNamespaces("bare", 1000) })
	}))
	if err != nil {
		return nil, err
	}
	early, late := s["100"][0].megabyte, s["1000"][2].megabyte
	return []row{
		timesAsLong("Filling 1,000 namespaces", s.median("1000"), "100 of them", s.median("100")).above(s.median("1000"), s.bare("bare")),
		timesAsMuch("The agent after 3,310 namespaces", fmt.Sprintf("%.1f MiB resident", late), fmt.Sprintf("after 110: %.1f MiB", early), late/early).
			above(late*megabytesPerMebibyte, b.ownMemory),
	}, nil
}
