// Command envtest starts and stops controller-runtime's test control plane. It is the peer that the
// benchmark times, and with -hold it is the foreign cluster that the tests apply manifests to.
package main

import (
	"encoding/json"
	"flag"
	"io"
	"log"
	"os"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

func main() {
	hold := flag.Bool("hold", false, "print the host and credentials as JSON, and run until standard input closes")
	flag.Parse()

	environment := &envtest.Environment{}
	config, err := environment.Start()
	if err != nil {
		log.Fatal(err)
	}
	if *hold {
		access := map[string]string{
			"host":        config.Host,
			"ca":          string(config.CAData),
			"certificate": string(config.CertData),
			"key":         string(config.KeyData),
		}
		if json.NewEncoder(os.Stdout).Encode(access) == nil {
			_, _ = io.Copy(io.Discard, os.Stdin)
		}
	}
	if err := environment.Stop(); err != nil {
		log.Fatal(err)
	}
}
