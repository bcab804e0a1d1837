#include "slipway/kube/discovery.hpp"

#include <algorithm>
#include <array>

#include "slipway/base/fs/memo.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::kube {
namespace {

constexpr std::size_t requests_in_flight = 32;

struct Index {
  Json content;
  bool aggregated = false;
};

Index fetch_index(Client& client, const std::string& path, const Deadline& deadline) {
  const Memo memo{"discovery-v1", client.connection().server + path};
  const auto remembered = memo.load().value_or("");
  const auto tag_and_body = cut(remembered, "\n");

  Call call{
      .path = path,
      .accept = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json"};
  if (tag_and_body.found) call.headers.emplace_back("If-None-Match", tag_and_body.before);
  const auto response = client.send(call, deadline);
  if (response.status == 304 && tag_and_body.found) return {parse_json(tag_and_body.after), true};
  if (response.status == 404 && path == "/api") return {};  // a server without the core group

  Index index{body_of(response), contains(response.header("content-type"), "as=APIGroupDiscoveryList")};
  if (const auto tag = response.header("etag"); index.aggregated && !tag.empty()) {
    memo.save(tag + "\n" + response.body);
  }
  return index;
}

/// From the older form of /api or /apis, each group's preferred version first.
std::vector<std::string> api_versions_in(const Json& index) {
  auto api_versions = strings_at(index, {"versions"});
  for (const auto& group : items_at(index, {"groups"})) {
    const auto preferred = text_at(group, {"preferredVersion", "groupVersion"});
    if (!preferred.empty()) api_versions.push_back(preferred);
    for (const auto& version : items_at(group, {"versions"})) {
      if (auto name = text_at(version, {"groupVersion"}); name != preferred) {
        api_versions.push_back(std::move(name));
      }
    }
  }
  return api_versions;
}

}  // namespace

Discovery Discovery::fetch(Client& client, const Deadline& deadline) {
  std::array<Index, 2> indexes;
  parallel_for(
      2, 2, [&](std::size_t i) { indexes.at(i) = fetch_index(client, i == 0 ? "/api" : "/apis", deadline); });

  Discovery discovery;
  for (const auto& index : indexes) {
    if (index.aggregated) {
      discovery.add_aggregated(index.content);
    } else {
      discovery.add_one_by_one(client, api_versions_in(index.content), deadline);
    }
  }
  return discovery;
}

void Discovery::add_aggregated(const Json& groups) {
  for (const auto& group : items_at(groups, {"items"})) {
    for (const auto& version : items_at(group, {"versions"})) {
      const GroupVersion id{name_of(group), text_at(version, {"version"})};
      if (text_at(version, {"freshness"}) == "Stale") {
        unavailable_[id.to_string()] = "its server does not answer";
        continue;
      }
      for (const auto& entry : items_at(version, {"resources"})) {
        auto kind = text_at(entry, {"responseKind", "kind"});
        if (kind.empty()) continue;  // it has only subresources
        resources_.push_back({id.group, id.version, std::move(kind), text_at(entry, {"resource"}),
                              text_at(entry, {"scope"}) == "Namespaced", strings_at(entry, {"verbs"})});
      }
    }
  }
}

void Discovery::fetch_more(Client& client, const std::string& api_version, const Deadline& deadline) {
  const auto id = GroupVersion::parse(api_version);
  const auto response = client.send({.path = id.path()}, deadline);
  if (response.status != 404) add_listed(id, body_of(response));
}

void Discovery::add_listed(const GroupVersion& id, const Json& list) {
  for (const auto& entry : items_at(list, {"resources"})) {
    auto plural = text_at(entry, {"name"});
    if (contains(plural, "/")) continue;
    resources_.push_back({id.group, id.version, text_at(entry, {"kind"}), std::move(plural),
                          flag_at(entry, {"namespaced"}), strings_at(entry, {"verbs"})});
  }
}

void Discovery::add_one_by_one(Client& client, const std::vector<std::string>& api_versions,
                               const Deadline& deadline) {
  std::vector<net::Response> responses(api_versions.size());
  parallel_for(api_versions.size(), requests_in_flight, [&](std::size_t i) {
    responses[i] = client.send({.path = GroupVersion::parse(api_versions[i]).path()}, deadline);
  });
  for (std::size_t i = 0; i < api_versions.size(); ++i) {
    try {
      add_listed(GroupVersion::parse(api_versions[i]), body_of(responses[i]));
    } catch (const Error& error) {
      unavailable_[api_versions[i]] = error.message();
    }
  }
}

const Resource* Discovery::find(std::string_view api_version, std::string_view kind,
                                std::string_view verb) const {
  const auto id = GroupVersion::parse(api_version);
  const auto fitness = [&](const Resource& each) { return std::pair{each.allows(verb), each.verbs.size()}; };
  const Resource* best = nullptr;
  for (const auto& each : resources_) {
    if (each.kind != kind || each.group != id.group || each.version != id.version) continue;
    if (best == nullptr || fitness(each) > fitness(*best)) best = &each;
  }
  return best;
}

const Resource* Discovery::find_preferred(std::string_view group, std::string_view kind) const {
  const auto found = std::ranges::find_if(
      resources_, [&](const Resource& each) { return each.kind == kind && each.group == group; });
  return found != resources_.end() ? find(found->api_version(), kind, "list") : nullptr;
}

}  // namespace slipway::kube
