package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// A floor is a part of some work that Slipway cannot do without, in seconds or megabytes.
type floor struct {
	name   string
	amount float64
}

func (s series) bare(name string) floor { return floor{"bare requests", s.median(name)} }

// time records how long `work` takes in this process.
func (s series) time(name string, work func() error) error {
	started := time.Now()
	err := work()
	s[name] = append(s[name], sample{seconds: time.Since(started).Seconds()})
	return err
}

// ownStart is what every command costs.
func (b *bench) ownStart() (seconds, megabytes floor, err error) {
	s := series{}
	for range 20 {
		err = errors.Join(err, s.record("version", b.slipway, "version"))
	}
	const name = "`slipway version`"
	return floor{name, s.median("version")}, floor{name, s.peakMegabytes("version")}, err
}

// recordServers starts a cluster, and shares the CPU time that its servers have used by then among all cores.
func (b *bench) recordServers(s series, flags ...string) func() error {
	return func() error {
		return holding(b.slipway, flags, "KUBECONFIG", func(owner int, _ string) error {
			var used time.Duration
			_, servers := processesBelow(owner)
			for _, each := range servers {
				threads, _ := filepath.Glob(each + "/task/*/schedstat")
				for _, thread := range threads {
					nanoseconds, _ := sumOver(runningTime, thread) // it may have ended
					used += time.Duration(nanoseconds)
				}
			}
			s["servers"] = append(s["servers"], sample{seconds: used.Seconds() / float64(runtime.NumCPU())})
			return nil
		})
	}
}

// serving shares among all cores the CPU time that other programs use during `work`, which must wait for those that it starts.
func (s series) serving(name string, work func() error) error {
	before, first := othersTime()
	second := work()
	after, third := othersTime()
	s[name] = append(s[name], sample{seconds: (after - before).Seconds() / float64(runtime.NumCPU())})
	return errors.Join(first, second, third)
}

// othersTime is the machine's CPU time, less that of this process and its ended children.
func othersTime() (time.Duration, error) {
	var user, nice, system time.Duration
	var self, children syscall.Rusage
	text, err := os.ReadFile("/proc/stat")
	if err == nil {
		_, err = fmt.Sscanf(string(text), "cpu %d %d %d", &user, &nice, &system)
	}
	err = errors.Join(err, syscall.Getrusage(syscall.RUSAGE_SELF, &self), syscall.Getrusage(syscall.RUSAGE_CHILDREN, &children))
	const tick = 10 * time.Millisecond
	return (user+nice+system)*tick - time.Duration(self.Utime.Nano()+self.Stime.Nano()+children.Utime.Nano()+children.Stime.Nano()), err
}

func (s series) servers(name string) floor { return floor{"the servers' CPU time", s.median(name)} }

func hashFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(sha256.New(), file)
	return err
}

func (c *cluster) bareList(namespace string) error {
	request, err := http.NewRequest(http.MethodGet, c.host+"/api/v1/namespaces/"+namespace+"/configmaps", nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1")
	return c.expect(http.StatusOK, request)
}

func (c *cluster) bareTwo(namespace string) error {
	configMap, deployment, _ := strings.Cut(twoObjects, "---\n")
	return errors.Join(c.create("/api/v1/namespaces/"+namespace+"/configmaps/web", configMap),
		c.create("/apis/apps/v1/namespaces/"+namespace+"/deployments/web", deployment))
}

// bareNamespaces makes that many at once, each with a ConfigMap.
func (c *cluster) bareNamespaces(prefix string, count int) error {
	object := configMaps(1)[0]
	return concurrently(count, func(number int) error {
		name := fmt.Sprint(prefix, "-", number)
		return errors.Join(c.createNamespace(name), c.create("/api/v1/namespaces/"+name+"/configmaps/"+object.name, object.json))
	})
}

// bareDefinition makes a CRD in a group of that name, and its instance as soon as the server takes one.
func (c *cluster) bareDefinition(name string) error {
	definition, instance, _ := strings.Cut(strings.ReplaceAll(crdTemplate, "harbor", name), "---\n")
	if err := c.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/boats."+name+".slipway.dev", definition); err != nil {
		return err
	}
	for end := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		if err := c.create("/apis/"+name+".slipway.dev/v1/boats/first", instance); err == nil || time.Now().After(end) {
			return err
		}
	}
}
