package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// An event has the fields of a watch's line that some benchmark waits for.
type event struct {
	Type   string
	Object struct {
		Metadata struct {
			UID         string
			Annotations map[string]string
		}
		Status struct{ Initializers []string }
	}
	arrived time.Time
}

type watch struct {
	body   io.Closer
	events chan event
}

func (c *cluster) watch(url string) (*watch, error) {
	response, err := c.client.Get(url + "?watch=true&resourceVersion=0")
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("%s: %s", url, response.Status), response.Body.Close())
	}
	w := &watch{response.Body, make(chan event, 1<<16)}
	go func() {
		defer close(w.events)
		for decoder := json.NewDecoder(response.Body); ; {
			var e event
			if decoder.Decode(&e) != nil {
				return
			}
			e.arrived = time.Now()
			w.events <- e
		}
	}()
	return w, nil
}

func (w *watch) close() { _ = w.body.Close() }

// await says when the last of `count` objects came to be as wanted. Deletions are passed over.
func (w *watch) await(count int, wanted func(event) bool) (time.Time, error) {
	seen, timeout := map[string]bool{}, time.After(3*time.Minute)
	for {
		select {
		case e, open := <-w.events:
			if !open {
				return time.Time{}, errors.New("the watch has ended")
			}
			if e.Type != "DELETED" && wanted(e) {
				seen[e.Object.Metadata.UID] = true
			}
			if len(seen) == count {
				return e.arrived, nil
			}
		case <-timeout:
			return time.Time{}, fmt.Errorf("only %d of %d objects came to be as wanted", len(seen), count)
		}
	}
}
