// An ordinary envtest suite with a webhook that fails closed.
package admission

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

func requireOwner(_ context.Context, request admission.Request) admission.Response {
	var object corev1.ConfigMap
	if err := json.Unmarshal(request.Object.Raw, &object); err != nil || object.Data["owner"] == "" {
		return admission.Denied("it needs an owner")
	}
	return admission.Allowed("")
}

func TestAdmission(t *testing.T) {
	environment := &envtest.Environment{WebhookInstallOptions: envtest.WebhookInstallOptions{Paths: []string{"../../webhook.yaml"}}}
	config, err := environment.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := environment.Stop(); err != nil {
			t.Error(err)
		}
	})
	cluster, err := client.New(config, client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	create := func(data map[string]string) error {
		return cluster.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "a1"}, Data: data}, client.DryRunAll)
	}
	awaitRefusal := func(reason string) {
		t.Helper()
		for end := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
			if err := create(nil); err != nil && strings.Contains(err.Error(), reason) {
				return
			} else if time.Now().After(end) {
				t.Fatalf("want %q, got: %v", reason, err)
			}
		}
	}

	awaitRefusal("failed calling webhook")

	place := environment.WebhookInstallOptions
	server := webhook.NewServer(webhook.Options{Host: place.LocalServingHost, Port: place.LocalServingPort, CertDir: place.LocalServingCertDir})
	server.Register("/validate", &webhook.Admission{Handler: admission.HandlerFunc(requireOwner)})
	go func() { _ = server.Start(t.Context()) }()
	awaitRefusal("it needs an owner")
	if err := create(map[string]string{"owner": "petrel"}); err != nil {
		t.Error(err)
	}
}
