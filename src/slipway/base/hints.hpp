#pragma once

#include <string>
#include <string_view>

// Where the remedy for an error is one of the caller's own settings, a layer only names the cause. What that
// setting is called depends on the front end: a field of some `Options` in the library, and a flag in `cli`.
namespace slipway {

enum class Cause {
  // Connections and input
  no_current_context,
  no_kubeconfig,
  duplicate_key,
  kustomization_as_manifest,
  missing_source,
  manifests_lie_deeper,

  // Applying and deleting
  field_conflict,
  displaced_field,
  requests_timed_out,
  wait_timed_out,
  wait_needs_node,
  empty_source,
  unknown_field_manager,
  prunes_own_parent,
  holds_others_objects,
  deletion_unobservable,
  foreign_crd,

  // Clusters
  start_timed_out,
  kcp_with_node,
  kcp_with_snapshot,
  version_is_settled,
  snapshot_has_no_node,
  snapshot_exists,
  named_cluster_has_no_node,
  throwaway_has_no_node,
  images_need_node,
  node_holds_volumes,

  // Images
  unnamed_image,
  unusable_digest,
  not_a_program,
  link_leads_out,
  image_in_use,

  // Scorecards and the agent
  tests_timed_out,
  wrong_configuration,
  test_needs_pod,
  pod_security,
  template_needs_namespace,

  // Functions
  no_project,
  no_such_function,
  unknown_runtime,
  no_toolchain,
  other_builder,
  base_unreachable,
  wrong_python,
  old_python_layout,
  not_built,
  image_is_pinned,
  no_registry,
  not_pushed,
  insecure_elsewhere,
  pull_failed,
  unknown_deployer,
  no_knative,
  no_keda,
  cannot_expose,
  no_host,
  no_gateway,
  pod_restarted,
  needs_container,
  deployer_unclear,
  deployer_kept,
  has_operator,
  address_in_use,
};

/// Gives the hint for a cause, with "{}" for each detail, or nothing.
using HintWording = std::string_view (*)(Cause);

/// Takes the place of the library's wording in the whole process. Call it before there are threads.
void word_hints_with(HintWording wording);

std::string hint_for(Cause cause, std::string_view detail = {}, std::string_view second_detail = {});
/// For a notice: "TEXT; HINT".
std::string with_hint(std::string text, Cause cause, std::string_view detail = {});

}  // namespace slipway
