#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "slipway/kube/client.hpp"
#include "slipway/kube/resource.hpp"

namespace slipway::kube {

/// What an API server offered at one moment.
class Discovery {
 public:
  /// Always asks the server, which need not send again what an ETag shows to be known. An API group that
  /// does not answer is recorded in `unavailable`, and is no error.
  static Discovery fetch(Client& client, const Deadline& deadline);

  /// Asks about one API version alone, and adds what it has to what is known. Throws as `Client` does.
  void fetch_more(Client& client, const std::string& api_version, const Deadline& deadline);

  /// Null if the server does not offer it. Of several resources with this kind, it is one that allows `verb`,
  /// and of those the one with the most verbs.
  const Resource* find(std::string_view api_version, std::string_view kind, std::string_view verb = {}) const;
  /// At the version that the server prefers.
  const Resource* find_preferred(std::string_view group, std::string_view kind) const;

  /// Within a group, preferred versions come first.
  const std::vector<Resource>& resources() const { return resources_; }
  /// Why, by API version.
  const StringMap& unavailable() const { return unavailable_; }

 private:
  void add_aggregated(const Json& groups);
  void add_listed(const GroupVersion& id, const Json& list);
  void add_one_by_one(Client& client, const std::vector<std::string>& api_versions, const Deadline& deadline);

  std::vector<Resource> resources_;
  StringMap unavailable_;
};

}  // namespace slipway::kube
