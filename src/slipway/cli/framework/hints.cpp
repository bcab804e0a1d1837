#include "slipway/cli/framework/hints.hpp"

namespace slipway::cli {

std::string_view command_line_hint(Cause cause) {
  using enum Cause;
  switch (cause) {
    case no_current_context: return "choose one with --context: {}";
    case no_kubeconfig:
      return "pass --kubeconfig or --cluster, or start a cluster with: slipway cluster create NAME";
    case duplicate_key: return "remove one of the two; for manifests, --allow-duplicate-keys takes the last";
    case kustomization_as_manifest: return "give its directory to -k";
    case missing_source: return "check the path; a kustomization's git URL goes with -k";
    case manifests_lie_deeper: return "add -R to look in its subdirectories";
    case field_conflict:
      return "remove these fields from the manifest, or take them over with --force-conflicts";
    case displaced_field: return "remove that field with --force-conflicts";
    case requests_timed_out: return "run the command again, with a longer --timeout";
    case wait_timed_out: return "look into the states above, or allow more time with --timeout";
    case wait_needs_node: return "do not wait on this cluster, or make one that has a node with --node";
    case empty_source: return "check what produces it; if it is meant to be empty, pass --allow-empty";
    case unknown_field_manager: return "pass the --field-manager that applied it, or delete just {}";
    case prunes_own_parent: return "put it back in the input, delete the whole set with delete --applyset";
    case holds_others_objects:
      return "move or delete these first, or pass --delete-contents to delete Namespaces and CRDs with all "
             "that they hold";
    case deletion_unobservable: return "pass --wait=false to delete without waiting";
    case foreign_crd:
      return "use a new cluster, leave this CRD out, or replace it with: slipway apply --force-conflicts";
    case start_timed_out: return "on a busy machine, allow more time with --timeout";
    case kcp_with_node: return "leave out --kcp or --node";
    case kcp_with_snapshot: return "leave out --kcp";
    case version_is_settled: return "leave out --kubernetes-version";
    case node_holds_volumes:
      return "delete those claims first, or remove the node with their files by --force";
    case snapshot_has_no_node: return "leave out --node, or take it of a node";
    case snapshot_exists: return "replace it with --force";
    case named_cluster_has_no_node: return "make one that has: slipway cluster create NAME --node";
    case throwaway_has_no_node: return "start it with: slipway run --node";
    case images_need_node: return "give --node, or in slipway.yaml: cluster: {{kind: node}}";
    case unnamed_image: return "give it one with --tag REF, or tag: in slipway.yaml";
    case unusable_digest: return "name it by a tag alone, with --tag";
    case not_a_program:
      return "for a script, name a --base that has its interpreter, or pack the interpreter and --add the "
             "script";
    case link_leads_out: return "put a copy in the link's place, or pack its target too: --add {}:{}";
    case image_in_use: return "delete what uses it, or take the name away regardless with --force";
    case tests_timed_out: return "allow more time with --wait-time";
    case wrong_configuration: return "name the right file with --config";
    case test_needs_pod: return "use --runner auto or --runner pod";
    case pod_security: return "add --pod-security restricted";
    case template_needs_namespace:
      return "add metadata.namespace; for a template that fills namespaces, give --namespace";
    case no_project:
      return "name its directory with --path, or make one: slipway func create --language go NAME";
    case no_such_function: return "see: slipway func list --all-namespaces";
    case unknown_runtime:
      return "give the project a Dockerfile, or deploy an image that is built already: --image REF "
             "--build=false";
    case no_toolchain:
      return "install it, or deploy an image that is built already: --image REF --build=false";
    case other_builder: return "to build with this machine's toolchain all the same, add: --builder host";
    case base_unreachable: return "to build without a network, add: --base-image local";
    case wrong_python: return "build on a base with Python {}, such as: --base-image python:{}-slim";
    case old_python_layout:
      return "func's layouts with a Procfile or parliament are no longer served; compare with a new project: "
             "slipway func create --language python";
    case not_built: return "leave out --build=false, or add --image REF";
    case image_is_pinned: return "to build again, add: --image ''";
    case no_registry:
      return "add --registry, as in ghcr.io/NAME, or use a node of Slipway's, which has its own";
    case not_pushed: return "for that, add --push";
    case insecure_elsewhere: return "if it must hold there, add: --registry-insecure";
    case pull_failed: return "check the image's name; for a private registry, add --image-pull-secret";
    case unknown_deployer: return "add --deployer with one of: {}";
    case no_knative: return "install Knative Serving, or add: --deployer raw";
    case no_keda: return "install KEDA and its HTTP add-on, or add: --deployer raw";
    case cannot_expose: return "add --deployer raw, or --expose none";
    case no_host: return "add --host NAME, or --domain DOMAIN";
    case no_gateway: return "add --gateway NAMESPACE/NAME";
    case needs_container: return "run it on a node, with: slipway func deploy --watch";
    case pod_restarted: return "for all that it printed before, add: --previous";
    case deployer_unclear: return "to choose the deployer that is to have it, add: --deployer";
    case deployer_kept: return "to change that, add: --deployer {}";
    case has_operator: return "to deploy without it, add: --management-disabled";
    case address_in_use: return "choose another --address";
  }
  return {};
}

}  // namespace slipway::cli
