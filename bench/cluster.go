package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// A cluster is a throwaway control plane, reached by bare HTTP/2 requests.
type cluster struct {
	kubeconfig string
	host       string
	client     *http.Client
}

// holding runs `slipway run` for as long as `work` takes, and tells it that process and the values of some variables, with spaces between.
func holding(slipway string, flags []string, variables string, work func(owner int, value string) error) (err error) {
	holder := exec.Command(slipway, slices.Concat([]string{"run"}, flags, []string{"--", "sh", "-c", `printenv $0 | paste -sd " "; exec cat`, variables})...)
	holder.Stderr = os.Stderr
	hold, err := holder.StdinPipe()
	if err != nil {
		return err
	}
	output, err := holder.StdoutPipe()
	if err != nil {
		return err
	}
	if err := holder.Start(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, hold.Close(), holder.Wait()) }()

	line, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		return fmt.Errorf("the cluster did not start: %w", err)
	}
	return work(holder.Process.Pid, strings.TrimSpace(line))
}

// withCluster gives `work` a new cluster that runs no controllers.
func withCluster(slipway string, work func(*cluster) error) error {
	return withServer(slipway, []string{"--controllers", "none"}, work)
}

func withServer(slipway string, flags []string, work func(*cluster) error) error {
	return holding(slipway, flags, "KUBECONFIG", func(_ int, kubeconfig string) error {
		c := &cluster{kubeconfig: kubeconfig}
		if err := c.connect(); err != nil {
			return err
		}
		return work(c)
	})
}

func (c *cluster) connect() error {
	config, err := clientcmd.BuildConfigFromFlags("", c.kubeconfig)
	if err != nil {
		return err
	}
	c.host = config.Host
	if c.client, err = rest.HTTPClientFor(config); err != nil {
		return err
	}
	// The server finishes its own start-up work, and opens the connection that all requests will share.
	time.Sleep(2 * time.Second)
	_, err = c.bareApply(configMaps(1), "default")
	return err
}

func (c *cluster) create(path, body string) error {
	return c.send(http.MethodPatch, path+"?fieldManager=bare&fieldValidation=Strict", "application/apply-patch+yaml", body)
}

// send fails unless an object was created.
func (c *cluster) send(method, path, contentType, body string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, c.host+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", contentType)
	return c.expect(http.StatusCreated, request)
}

func (c *cluster) expect(status int, request *http.Request) error {
	response, err := c.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != status {
		return fmt.Errorf("%s: %s: %s", request.URL.Path, response.Status, reply)
	}
	return err
}

func (c *cluster) createNamespace(name string) error {
	return c.create("/api/v1/namespaces/"+name, fmt.Sprintf(`{"apiVersion":"v1","kind":"Namespace","metadata":{"name":%q}}`, name))
}

// concurrently calls `work` with each number below `count`, 64 at a time.
func concurrently(count int, work func(number int) error) error {
	const inFlight = 64
	failures := make([]error, inFlight)
	var workers sync.WaitGroup
	for worker := range inFlight {
		workers.Add(1)
		go func() {
			defer workers.Done()
			for i := worker; i < count && failures[worker] == nil; i += inFlight {
				failures[worker] = work(i)
			}
		}()
	}
	workers.Wait()
	return errors.Join(failures...)
}

// bareApply is the server's own limit: prepared bodies on an open connection, and no program to start.
func (c *cluster) bareApply(objects []configMap, namespace string) (sample, error) {
	started := time.Now()
	err := concurrently(len(objects), func(i int) error {
		return c.create("/api/v1/namespaces/"+namespace+"/configmaps/"+objects[i].name, objects[i].json)
	})
	return sample{seconds: time.Since(started).Seconds()}, err
}
