#include "slipway/testkit/existing_crds.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/apply/operations.hpp"
#include "slipway/apply/problems.hpp"
#include "slipway/apply/stage.hpp"
#include "slipway/apply/write/takeover.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/parallel.hpp"

namespace slipway::testkit {
namespace {

/// The server is asked, since it fills in defaults.
bool would_change(kube::Client& client, const apply::Manifest& crd, const Json& live,
                  const Deadline& deadline) {
  const auto response =
      client.send({.method = "PATCH",
                   .path = kube::builtin::custom_resource_definitions().path({}, crd.ref.name),
                   .query = {{"fieldManager", "slipway"}, {"force", "true"}, {"dryRun", "All"}},
                   .body = crd.body,
                   .content_type = "application/apply-patch+yaml"},
                  deadline);
  return response.status == 422 || value_at(kube::body_of(response), {"spec"}) != value_at(live, {"spec"});
}

}  // namespace

std::vector<apply::Manifest> without_foreign_crds(kube::Client& client,
                                                  std::vector<apply::Manifest> manifests,
                                                  const IsOwnCrd& is_own, const Deadline& deadline) {
  enum class Finding { free, foreign_and_equal, foreign_and_different };
  std::vector findings(manifests.size(), Finding::free);
  parallel_for(manifests.size(), apply::requests_in_flight, [&](std::size_t index) {
    const auto& manifest = manifests[index];
    if (!apply::is_crd(manifest.ref)) return;
    const auto live =
        client.get(kube::builtin::custom_resource_definitions(), {}, manifest.ref.name, deadline);
    if (!live || is_own(*live)) return;
    findings[index] = would_change(client, manifest, *live, deadline) ? Finding::foreign_and_different
                                                                      : Finding::foreign_and_equal;
  });

  apply::Problems problems;
  std::vector<apply::Manifest> to_apply;
  for (std::size_t index = 0; index < manifests.size(); ++index) {
    auto& manifest = manifests[index];
    if (findings[index] == Finding::foreign_and_different) {
      problems.add(document::error_at(
          manifest.location, fmt::format("the cluster has its own, different CRD {}", manifest.ref.name),
          hint_for(Cause::foreign_crd)));
    }
    if (findings[index] == Finding::free) to_apply.push_back(std::move(manifest));
  }
  problems.throw_if_any();
  return to_apply;
}

bool only_slipway_defines(const Json& crd) {
  // A client-side apply does not come to own a field that already has its value.
  if (find_at(crd, {"metadata", "annotations", apply::last_applied_annotation}) != nullptr) return false;
  const auto writers = items_at(crd, {"metadata", "managedFields"});
  return !writers.empty() && std::ranges::all_of(writers, [](const Json& writer) {
    return text_at(writer, {"manager"}) == "slipway" || find_at(writer, {"fieldsV1", "f:spec"}) == nullptr;
  });
}

}  // namespace slipway::testkit
