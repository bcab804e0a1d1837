#include "slipway/apply/write/sequence.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/apply/stage.hpp"
#include "slipway/apply/wait/observer.hpp"
#include "slipway/apply/write/object_writer.hpp"
#include "slipway/apply/write/obstacles.hpp"
#include "slipway/base/backoff.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::apply {
namespace {

using namespace std::chrono_literals;

int rank_of(const Manifest& manifest) {
  const auto& ref = manifest.ref;
  if (is_crd(ref)) return 0;
  if (ref.is("apis.kcp.io", "APIExport")) return 1;
  if (ref.is("apis.kcp.io", "APIBinding")) return 2;
  return is_namespace(ref) ? 3 : 4;
}

bool serves(const kube::Resource& resource, const Manifest& manifest) {
  return resource.kind == manifest.ref.kind && resource.api_version() == manifest.api_version;
}

std::optional<kube::Resource> defined_for(const Manifest& manifest, const Json& crd) {
  for (auto& resource : resources_defined_by(crd)) {
    if (serves(resource, manifest)) return resource;
  }
  return std::nullopt;
}

/// A CRD takes instances from then on, which on kcp is five seconds before it is established.
Json await_names(const Operation& operation, Target& crd) {
  Json accepted;
  const Operation briefly{operation.client, operation.options, operation.deadline.at_most(10s)};
  const auto verdict = observe(briefly, {&crd}, {}, [&](std::size_t, const Json* live) -> Verdict {
                         if (live == nullptr) return {Verdict::State::pending, "it does not exist"};
                         accepted = *live;
                         return assess_names(*live);
                       }).front();
  if (verdict.state == Verdict::State::done) return accepted;
  throw UnknownKind{
      fmt::format("its definition at {} is not served: {}", crd.change.source, verdict.message)};
}

void write_past_caches(const Operation& operation, Target& target) {
  Ledger ledger{operation};
  const ObjectWriter writer{operation, ledger, {.strict = false}};
  const auto cache_lags = [&](const kube::ApiError& error) {
    return error.code() == 404 && obstacle_in(error.status(), target.kind_is_new) == Obstacle::cache;
  };
  retry_until<kube::ApiError>(
      {5ms, 200ms}, operation.deadline.at_most(2s), [&] { writer.write(target, {}); }, cache_lags);
}

}  // namespace

void sort_for_creation(std::vector<Manifest>& manifests) {
  std::ranges::stable_sort(manifests, {}, rank_of);
}

Target& Sequence::write(const Operation& operation, Manifest manifest) {
  Target target{.change = {.object = manifest.ref, .source = manifest.location.to_string()},
                .body = std::move(manifest.body)};
  try {
    resolve_kind(operation, manifest, target);
    auto& namespace_name = target.change.object.namespace_name;
    if (namespace_name.empty()) namespace_name = default_namespace_;
    if (!target.resource->namespaced) {
      namespace_name.clear();
    } else if (namespace_name.empty()) {
      throw Error{"it names no namespace", "add metadata.namespace"};
    }
    write_past_caches(operation, target);
  } catch (Error& error) {
    error.add_context(fmt::format("{}: {}", target.change.source, target.ref().describe()));
    throw;
  }
  return targets_.emplace_back(std::move(target));
}

void Sequence::resolve_kind(const Operation& operation, const Manifest& manifest, Target& target) {
  if (discovered_versions_.insert(manifest.api_version).second) {
    discovery_.fetch_more(operation.client, manifest.api_version, operation.deadline);
  }
  const auto is_like = [&](const Target& each) { return serves(*each.resource, manifest); };
  if (const auto earlier = std::ranges::find_if(targets_, is_like); earlier != targets_.end()) {
    target.resource = earlier->resource;
    target.kind_is_new = earlier->kind_is_new;
    return;
  }
  const auto crd = std::ranges::find_if(targets_, [&](const Target& each) {
    return is_crd(each.ref()) && defined_for(manifest, parse_json(each.body));
  });
  target.kind_is_new = crd != targets_.end();
  std::optional<kube::Resource> resource;
  if (const auto* served = discovery_.find(manifest.api_version, manifest.ref.kind)) {
    resource = *served;
  } else if (target.kind_is_new) {
    // By the CRD as the server has it, which is not the manifest's if it was there before.
    resource = defined_for(manifest, await_names(operation, *crd));
  }
  if (!resource) throw unknown_kind(manifest);
  target.resource = &resources_.emplace_back(std::move(*resource));
}

UnknownKind Sequence::unknown_kind(const Manifest& manifest) const {
  std::vector<std::string> kinds;
  for (const auto& each : discovery_.resources()) {
    if (each.api_version() == manifest.api_version) kinds.push_back(each.kind);
  }
  const auto meant = nearest(manifest.ref.kind, kinds);
  return UnknownKind{fmt::format("the server has no kind {} in {}", manifest.ref.kind, manifest.api_version),
                     meant ? fmt::format("did you mean {}?", *meant) : ""};
}

}  // namespace slipway::apply
