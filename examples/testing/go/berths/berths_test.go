// An ordinary envtest suite. It would be refused by the other package's webhook if the two shared a cluster.
package berths

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

func TestBerths(t *testing.T) {
	environment := &envtest.Environment{CRDDirectoryPaths: []string{"../../crd.yaml"}, ErrorIfCRDPathMissing: true}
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

	if err := cluster.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "a1"}}); err != nil {
		t.Errorf("a ConfigMap without an owner was refused: %v", err)
	}
	mooring := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.slipway.dev/v1", "kind": "Mooring",
		"metadata": map[string]any{"namespace": "default", "name": "petrel"},
		"spec":     map[string]any{"nights": 0},
	}}
	if err := cluster.Create(t.Context(), mooring); !apierrors.IsInvalid(err) {
		t.Errorf("a stay of no nights gave: %v", err)
	}
}
