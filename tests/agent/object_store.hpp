#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "slipway/document/json.hpp"

namespace slipway::test {

/// The objects of one shard of the stand-in for kcp, and the history that watches read. Not thread-safe.
class ObjectStore {
 public:
  struct Key {
    std::string cluster;
    std::string plural;
    std::string namespace_name;
    std::string name;
    auto operator<=>(const Key&) const = default;
  };
  using Filter = std::function<bool(const Key&, const Json&)>;

  explicit ObjectStore(std::int64_t first_version) : version_{first_version}, oldest_{first_version} {}

  /// Null if there is none.
  Json get(const Key& key) const;
  JsonArray list(const Filter& filter) const;
  /// Fills in the metadata that a server does, and returns the object as it is stored. Null deletes.
  Json put(const Key& key, Json object);

  std::int64_t version() const { return version_; }
  /// The lines of a watch for all that happened after `version`. Nothing if that has been forgotten.
  std::optional<std::string> events_after(std::int64_t version, const Filter& filter) const;
  void forget_history();

 private:
  struct Change {
    std::int64_t version;
    Key key;
    Json before;
    Json after;
  };

  std::map<Key, Json> objects_;
  std::vector<Change> history_;
  std::int64_t version_;
  std::int64_t oldest_;
};

/// RFC 7386.
void merge_into(Json& object, const Json& patch);

}  // namespace slipway::test
