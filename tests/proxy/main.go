// The proxy stands between Slipway and a real API server or registry, and spoils some of the exchanges.
// It is in Go for its HTTP/2 server. It prints its URL, and then a line for each fault and for each watch that it passes on.
package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync"
)

type connectionKey struct{}

type exchange struct {
	http.ResponseWriter
	request  *http.Request
	upstream http.Handler
}

func (e exchange) forward() { e.upstream.ServeHTTP(e.ResponseWriter, e.request) }

// The server acts on the request, and the client hears nothing of it.
func (e exchange) forwardUnheard() *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	if !isWatch(e.request) {
		e.upstream.ServeHTTP(answer, e.request)
	}
	return answer
}

func (e exchange) hangUp() { e.request.Context().Value(connectionKey{}).(net.Conn).Close() }

func isWatch(request *http.Request) bool { return request.URL.Query().Get("watch") == "true" }

// The same for a request and its repetitions. Each upload of a blob has another URL.
func purposeOf(request *http.Request) string {
	if digest := request.URL.Query().Get("digest"); digest != "" {
		return digest
	}
	return request.Method + " " + request.URL.String()
}

var faults = map[string]func(exchange){
	"drop_request": exchange.hangUp,
	"drop_reply":   func(e exchange) { e.forwardUnheard(); e.hangUp() },
	"stall":        func(e exchange) { e.forwardUnheard(); <-e.request.Context().Done() },
	"goaway":       func(e exchange) { e.Header().Set("Connection", "close"); e.forward() },
	"throttle": func(e exchange) {
		e.Header().Set("Retry-After", "1")
		http.Error(e, "too many requests", http.StatusTooManyRequests)
	},
	"unavailable": func(e exchange) { http.Error(e, "<h1>down</h1>", http.StatusServiceUnavailable) },
	"bad_gateway": func(e exchange) { e.forwardUnheard(); http.Error(e, "<h1>lost</h1>", http.StatusBadGateway) },
	"cut_reply": func(e exchange) {
		answer := e.forwardUnheard()
		for name, values := range answer.Header() {
			e.Header()[name] = values
		}
		e.WriteHeader(answer.Code)
		if isWatch(e.request) {
			io.WriteString(e, `{"type":"DELETED","object":{"metadata":{"na`)
		}
		e.Write(answer.Body.Bytes()[:answer.Body.Len()/2])
		http.NewResponseController(e.ResponseWriter).Flush()
		panic(http.ErrAbortHandler)
	},
	"expire_watch": func(e exchange) {
		io.WriteString(e, `{"type":"ERROR","object":{"kind":"Status","code":410,"reason":"Expired"}}`+"\n")
	},
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	target := flag.String("upstream", "", "the server's URL")
	keys := flag.String("keys", "", "a cluster's directory, with whose keys to speak TLS on both sides")
	fault := flag.String("fault", "", "what goes wrong")
	oneIn := flag.Int("one-in", 6, "of how many exchanges one is spoiled")
	once := flag.Bool("once", false, "spoil no request a second time, in whatever order concurrent ones come")
	flag.Parse()
	spoil, known := faults[*fault]
	if !known {
		log.Fatalf("there is no fault %q", *fault)
	}

	upstream := httputil.NewSingleHostReverseProxy(must(url.Parse(*target)))
	upstream.ErrorLog = log.New(io.Discard, "", 0)
	transport := &http.Transport{ForceAttemptHTTP2: true}
	upstream.Transport = transport

	var mutex sync.Mutex
	random := rand.New(rand.NewSource(1))
	spared := 0
	spoiled := map[string]bool{}
	isDue := func(request *http.Request) bool {
		mutex.Lock()
		defer mutex.Unlock()
		if *fault == "expire_watch" && !isWatch(request) {
			return false
		}
		if spared > 0 {
			spared--
			return false
		}
		if *once {
			purpose := purposeOf(request)
			if spoiled[purpose] {
				return false
			}
			spoiled[purpose] = true
		}
		spared = 1 + random.Intn(2**oneIn-3)
		return true
	}

	server := httptest.NewUnstartedServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		current := exchange{reply, request, upstream}
		if !isDue(request) {
			if isWatch(request) {
				fmt.Println("watching", request.URL)
			}
			current.forward()
			return
		}
		fmt.Println("spoiled", request.Method, request.URL)
		spoil(current)
	}))
	server.Config.ErrorLog = upstream.ErrorLog
	server.Config.ConnContext = func(parent context.Context, connection net.Conn) context.Context {
		return context.WithValue(parent, connectionKey{}, connection)
	}
	if *keys == "" {
		server.Start()
	} else {
		pair := func(name string) []tls.Certificate {
			stem := filepath.Join(*keys, name)
			return []tls.Certificate{must(tls.LoadX509KeyPair(stem+".crt", stem+".key"))}
		}
		transport.TLSClientConfig = &tls.Config{Certificates: pair("admin"), RootCAs: x509.NewCertPool()}
		transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(must(os.ReadFile(filepath.Join(*keys, "ca.crt"))))
		server.TLS = &tls.Config{Certificates: pair("apiserver")}
		server.EnableHTTP2 = true
		server.StartTLS()
	}
	fmt.Println(server.URL)
	select {}
}
