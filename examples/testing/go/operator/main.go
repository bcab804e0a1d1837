// Command operator is the subject of the tutorial on testing an operator. For each Boat it keeps a Deployment, a Service
// and an Ingress. With the argument "serve", it is the web server that those pods run.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	meta "k8s.io/client-go/applyconfigurations/meta/v1"
	networking "k8s.io/client-go/applyconfigurations/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func newBoat() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.slipway.dev/v1", "kind": "Boat"}}
}

// podFor leaves a node that has failed after one second, where the default is five minutes.
func podFor(name string) *core.PodSpecApplyConfiguration {
	return core.PodSpec().
		WithNodeSelector(map[string]string{"role": "berth"}).
		WithTolerations(core.Toleration().WithKey(corev1.TaintNodeUnreachable).WithOperator(corev1.TolerationOpExists).
			WithEffect(corev1.TaintEffectNoExecute).WithTolerationSeconds(1)).
		WithContainers(core.Container().WithName("boat").WithImage("harbor-operator:dev").WithArgs("serve", name))
}

func objectsFor(boat client.Object) []runtime.ApplyConfiguration {
	name, namespace := boat.GetName(), boat.GetNamespace()
	labels := map[string]string{"boat": name}
	owner := meta.OwnerReference().WithAPIVersion("example.slipway.dev/v1").WithKind("Boat").
		WithName(name).WithUID(boat.GetUID()).WithController(true)
	backend := networking.IngressServiceBackend().WithName(name).WithPort(networking.ServiceBackendPort().WithNumber(80))
	path := networking.HTTPIngressPath().WithPath("/").WithPathType(networkingv1.PathTypePrefix).
		WithBackend(networking.IngressBackend().WithService(backend))

	return []runtime.ApplyConfiguration{
		apps.Deployment(name, namespace).WithOwnerReferences(owner).WithSpec(apps.DeploymentSpec().
			WithSelector(meta.LabelSelector().WithMatchLabels(labels)).
			WithTemplate(core.PodTemplateSpec().WithLabels(labels).WithSpec(podFor(name)))),
		core.Service(name, namespace).WithOwnerReferences(owner).WithSpec(core.ServiceSpec().
			WithSelector(labels).WithPorts(core.ServicePort().WithPort(80).WithTargetPort(intstr.FromInt32(8080)))),
		networking.Ingress(name, namespace).WithOwnerReferences(owner).WithSpec(networking.IngressSpec().
			WithRules(networking.IngressRule().WithHost(name + ".localhost").WithHTTP(networking.HTTPIngressRuleValue().WithPaths(path)))),
	}
}

type reconciler struct{ client.Client }

func (r reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	boat := newBoat()
	if err := r.Get(ctx, request.NamespacedName, boat); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	for _, object := range objectsFor(boat) {
		if err := r.Apply(ctx, object, client.FieldOwner("harbor-operator"), client.ForceOwnership); err != nil {
			return reconcile.Result{}, err
		}
	}
	return reconcile.Result{}, nil
}

func operate() error {
	controllers, err := manager.New(config.GetConfigOrDie(), manager.Options{})
	if err != nil {
		return err
	}
	err = builder.ControllerManagedBy(controllers).For(newBoat()).Owns(&appsv1.Deployment{}).Complete(reconciler{controllers.GetClient()})
	if err != nil {
		return err
	}
	return controllers.Start(signals.SetupSignalHandler())
}

func serve(name string) error {
	return http.ListenAndServe(":8080", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, name, "is afloat")
	}))
}

func main() {
	run := operate
	if len(os.Args) == 3 && os.Args[1] == "serve" {
		run = func() error { return serve(os.Args[2]) }
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}
