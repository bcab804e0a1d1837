package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

func (b *bench) nodes() ([]row, error) {
	s := series{}
	starting := func(count string) func() error {
		return func() error {
			return s.untilPrintedTime(count, b.slipway, "run", "--nodes", count, "--", "date", "+%s.%N")
		}
	}
	if err := s.inRounds(2*b.rounds, starting("1"), starting("3"), starting("10"), func() error { return s.record("envtest", b.envtest) }); err != nil {
		return nil, err
	}
	const three = "Start three nodes"
	return []row{
		timesAsLong(three, s.median("3"), "one node", s.median("1")),
		timesAsFast(three, s.median("3"), "envtest's start and stop", s.median("envtest")),
		timesAsLong("Start ten nodes", s.median("10"), "one node", s.median("1")),
	}, nil
}

const streamPort = ":5201"

// discardStreams reads one connection after another, for ever.
func discardStreams() error {
	listener, err := net.Listen("tcp", streamPort)
	for buffer := make([]byte, 1<<20); err == nil; {
		var connection net.Conn
		if connection, err = listener.Accept(); err == nil {
			// Without the wrappers, the copy would take a small buffer of its own.
			_, _ = io.CopyBuffer(struct{ io.Writer }{io.Discard}, struct{ io.Reader }{connection}, buffer)
			err = connection.Close()
		}
	}
	return err
}

// sendStream writes for two seconds, and prints the gigabits per second.
func sendStream(host string) error {
	connection, err := net.Dial("tcp", host+streamPort)
	if err != nil {
		return err
	}
	buffer, started, sent := make([]byte, 1<<20), time.Now(), 0
	for ; err == nil && time.Since(started) < 2*time.Second; sent += len(buffer) {
		_, err = connection.Write(buffer)
	}
	fmt.Println(float64(sent) * 8 / 1e9 / time.Since(started).Seconds())
	return errors.Join(err, connection.Close())
}

const overBareVeth = `
unshare --net "$0" -discard & trap 'kill $!' EXIT
until nsenter -t $! -n ss -Hltn | grep -q .; do sleep 0.05; done
ip link add near type veth peer far netns $!
ip address add 192.0.2.1/24 dev near && ip link set near up
nsenter -t $! -n sh -c 'ip address add 192.0.2.2/24 dev far && ip link set far up'
"$0" -send 192.0.2.2`

const streamPod = `---
{apiVersion: v1, kind: Pod, metadata: {name: %[1]s}, spec: {nodeName: %[1]s, containers: [{name: main, image: "stream:1", args: [-discard]}]}}
`

// Each selects both pods in both directions, and one of them has the stream's port.
const streamPolicy = `---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: port-%[1]d}, spec: {podSelector: {},
  ingress: [{from: [{podSelector: {}}], ports: [{port: %[1]d}]}], egress: [{to: [{podSelector: {}}], ports: [{port: %[1]d}]}]}}
`

func (b *bench) throughput() (rows []row, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	run := func(arguments ...string) string {
		taken, problem := measure(arguments[0], arguments[1:]...)
		err = errors.Join(err, problem)
		return strings.TrimSpace(taken.output)
	}
	apply := func(yaml string) {
		file, problem := b.write("stream.yaml", yaml)
		err = errors.Join(err, problem)
		run(b.slipway, "apply", "--cluster", "stream", "--wait", "-f", file)
	}
	kubectl := func(arguments ...string) string {
		return run(append([]string{b.slipway, "cluster", "exec", "stream", "--", "kubectl"}, arguments...)...)
	}
	run(b.slipway, "cluster", "create", "stream", "--nodes", "2")
	defer run(b.slipway, "cluster", "delete", "stream")
	run(b.slipway, "image", "pack", self, "--tag", "stream:1", "--cluster", "stream")
	apply(fmt.Sprintf(streamPod, "slipway") + fmt.Sprintf(streamPod, "slipway-2"))
	server := kubectl("get", "pod", "slipway-2", "-o", "jsonpath={.status.podIP}")

	for _, count := range []int{0, 100} {
		var policies strings.Builder
		for index := range count {
			fmt.Fprintf(&policies, streamPolicy, 5201-index)
		}
		if count > 0 {
			apply(policies.String())
		}
		s := series{}
		note := func(name, printed string) {
			rate, problem := strconv.ParseFloat(printed, 64)
			s[name], err = append(s[name], sample{seconds: rate}), errors.Join(err, problem)
		}
		for range 2 * b.rounds {
			note("veth", run("unshare", "--map-root-user", "--net", "sh", "-ec", overBareVeth, self))
			note("pods", kubectl("exec", "slipway", "--", "/"+filepath.Base(self), "-send", server))
		}
		rows = append(rows, row{work: fmt.Sprintf("A TCP stream between two nodes' pods, %d policies", count),
			slipway: fmt.Sprintf("%.1f Gbit/s", s.median("pods")), peer: fmt.Sprintf("a bare veth pair %.1f Gbit/s", s.median("veth")),
			ratio: fmt.Sprintf("%.2f times as much", s.median("pods")/s.median("veth"))})
	}
	return rows, err
}
