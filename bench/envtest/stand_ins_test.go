package main

import (
	"bytes"
	"os"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// These tests use what only an Environment with its own servers has. They know nothing of Slipway, whose own tests
// run them under `slipway shims`.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func started(t *testing.T, environment *envtest.Environment) *kubernetes.Clientset {
	t.Helper()
	if os.Getenv("USE_EXISTING_CLUSTER") != "" {
		t.Skip("this needs servers of its own")
	}
	config := must(environment.Start())
	t.Cleanup(func() {
		if err := environment.Stop(); err != nil {
			t.Error(err)
		}
	})
	return kubernetes.NewForConfigOrDie(config)
}

func TestUsersAndARestart(t *testing.T) {
	environment := &envtest.Environment{}
	kept := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "kept"}}
	cluster := started(t, environment)
	must(cluster.CoreV1().ConfigMaps("kube-public").Create(t.Context(), kept, metav1.CreateOptions{}))
	t.Logf("%s", must(cluster.RESTClient().Get().AbsPath("/.well-known/openid-configuration").DoRaw(t.Context())))
	readAs := func(name string, groups ...string) error {
		user := must(environment.AddUser(envtest.User{Name: name, Groups: groups}, &rest.Config{}))
		_, err := kubernetes.NewForConfigOrDie(user.Config()).CoreV1().ConfigMaps("kube-public").Get(t.Context(), "kept", metav1.GetOptions{})
		return err
	}
	if err := readAs("ada"); !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), `"ada"`) {
		t.Errorf("a user without rights got: %v", err)
	}

	server := environment.ControlPlane.GetAPIServer()
	if err := server.Stop(); err != nil {
		t.Fatal(err)
	}
	if readAs("root", "system:masters") == nil {
		t.Error("a stopped server answers")
	}
	// Its flags name the directory of the first start, which is gone.
	environment.ControlPlane.APIServer = &envtest.APIServer{EtcdURL: server.EtcdURL, Path: server.Path, StartTimeout: server.StartTimeout}
	if err := environment.ControlPlane.APIServer.Start(); err != nil {
		t.Fatal(err)
	}
	if err := readAs("root", "system:masters"); err != nil {
		t.Errorf("after the restart: %v", err)
	}
}

type lockedBuffer struct {
	sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(data)
}

func TestFlagsAndOutput(t *testing.T) {
	environment := &envtest.Environment{}
	server := environment.ControlPlane.GetAPIServer()
	server.Configure().Set("service-node-port-range", "20000-20000").Set("audit-log-path", "-")
	output := &lockedBuffer{}
	server.Err = output
	cluster := started(t, environment)

	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeNodePort, Ports: []corev1.ServicePort{{Port: 80}}},
	}
	if port := must(cluster.CoreV1().Services("default").Create(t.Context(), service, metav1.CreateOptions{})).Spec.Ports[0].NodePort; port != 20000 {
		t.Errorf("the Service has the port %d", port)
	}
	must(cluster.RbacV1().ClusterRoles().Get(t.Context(), "cluster-admin", metav1.GetOptions{}))

	printed, _, err := must(must(environment.AddUser(envtest.User{Name: "root", Groups: []string{"system:masters"}}, nil)).Kubectl()).Run("get", "service/web", "-o=name")
	if text := new(bytes.Buffer); err != nil || must(text.ReadFrom(printed)) == 0 || text.String() != "service/web\n" {
		t.Errorf("kubectl says %q: %v", text, err)
	}
	output.Lock()
	defer output.Unlock()
	if !strings.Contains(output.text.String(), "Serving securely on 127.0.0.1:"+server.SecureServing.Port) {
		t.Errorf("the server's output is: %s", &output.text)
	}
}
