#include "slipway/base/hints.hpp"

#include <fmt/core.h>

namespace slipway {
namespace {

/// The other causes arise only in the `slipway` program.
std::string_view library_hint(Cause cause) {
  using enum Cause;
  switch (cause) {
    case no_current_context: return "set `context` to one of: {}";
    case no_kubeconfig: return "set `path` or KUBECONFIG, or run the program inside slipway run";
    case duplicate_key: return "remove one of the two; for manifests, `allow_duplicate_keys` takes the last";
    case kustomization_as_manifest: return "give its directory as a kustomization";
    case missing_source: return "check the path; only a kustomization can be a git URL";
    case manifests_lie_deeper: return "name the subdirectory that has them";
    case field_conflict: return "remove these fields from the manifest, or take them over with `force`";
    case displaced_field: return "remove that field with `force`";
    case requests_timed_out: return "try again, with a longer `timeout`";
    case wait_timed_out: return "look into the states above, or allow more time with `timeout`";
    case wait_needs_node: return "do not wait on this cluster, or make one with `node`";
    case empty_source: return "check what produces it; if it is meant to be empty, set `allow_empty`";
    case unknown_field_manager: return "set the `field_manager` that applied it, or delete just {}";
    case prunes_own_parent: return "put it back in the input, delete the whole set with `delete_applyset`";
    case holds_others_objects:
      return "move or delete these first, or set `delete_contents` to delete Namespaces and CRDs with all "
             "that they hold";
    case deletion_unobservable: return "set `wait` to false to delete without waiting";
    case foreign_crd: return "use a new cluster, leave this CRD out, or replace it by an apply with `force`";
    case kcp_with_node: return "leave out `kcp` or `node`";
    case kcp_with_snapshot: return "leave out `kcp`";
    case version_is_settled: return "leave out `kubernetes_version`";
    case node_holds_volumes:
      return "delete those claims first, or remove the node with their files by `force`";
    case snapshot_has_no_node: return "leave out `node`, or take it of a node";
    case snapshot_exists: return "pass true for `replace`";
    case named_cluster_has_no_node:
    case throwaway_has_no_node: return "make one with `node`";
    case images_need_node: return "ask for a node, in slipway.yaml with: cluster: {{kind: node}}";
    case unnamed_image: return "give it a `tag`";
    case unusable_digest: return "name it by a `tag` alone";
    case not_a_program:
      return "for a script, name a `base` that has its interpreter, or pack that with the script in "
             "`additions`";
    case link_leads_out: return "put a copy in the link's place, or add {} as {}";
    case tests_timed_out: return "allow more time";
    case wrong_configuration: return "read the configuration from the right file";
    case test_needs_pod: return "use the auto runner or the pod runner";
    case pod_security: return "set `restricted`";
    default: return {};
  }
}

HintWording& hint_wording() {
  static HintWording wording = library_hint;
  return wording;
}

}  // namespace

void word_hints_with(HintWording wording) {
  hint_wording() = wording;
}

std::string hint_for(Cause cause, std::string_view detail, std::string_view second_detail) {
  return fmt::format(fmt::runtime(hint_wording()(cause)), detail, second_detail);
}

std::string with_hint(std::string text, Cause cause, std::string_view detail) {
  if (const auto hint = hint_for(cause, detail); !hint.empty()) text += "; " + hint;
  return text;
}

}  // namespace slipway
