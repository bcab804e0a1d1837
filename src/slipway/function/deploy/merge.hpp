#pragma once

#include <map>
#include <set>

#include "slipway/document/json.hpp"

namespace slipway::function {

/// Writes func.yaml's part of an object, and leaves what others set. An entry of a mapping or list goes only
/// if an earlier deploy wrote it.
///
/// An annotation records those entries, because to the API server a Knative Service's containers are one
/// field with one owner. func and Slipway 0.1 kept no record, so for their objects `managedFields` must do.
class Merge {
 public:
  /// A mapping or list within the object.
  struct Place {
    /// In the record.
    std::string name;
    /// Keys of `managedFields` that lead to it: "f:metadata", "f:labels".
    std::vector<std::string> fields;

    Place below(std::string_view key) const;
  };

  /// `live` is the object before any change. It may be an empty one.
  explicit Merge(const Json& live);

  /// Merges the mapping `wanted[key]` into `holder[key]`. `place` is the holder's.
  void members(Json& holder, const Json& wanted, std::string_view key, const Place& place);
  /// The same for a list whose entries are known by their member `identity`, or without that by their value.
  /// Those of others keep their positions.
  void items(Json& holder, const Json& wanted, std::string_view key, std::string_view identity,
             const Place& place);
  /// The same for a single value.
  void value(Json& holder, const Json& wanted, std::string_view key, const Place& place);

  /// Without one, it is not always known who wrote an entry of a list.
  bool has_record() const { return record_.is_object(); }
  /// Whether someone else was the last to set a field.
  bool is_set_by_others(const Place& field) const;

  /// Annotates the object with what was merged into it.
  void record_in(Json& object) const;

 private:
  bool was_written(const Place& place, const std::string& entry, const std::string& field) const;

  Json record_;
  std::vector<Json> our_fields_;
  std::vector<Json> other_fields_;
  std::map<std::string, std::set<std::string>> written_;
};

/// Makes `owner` the object's owner in place of an earlier one of its kind and name. Other owners stay.
void set_owner(Json& object, Json owner);

}  // namespace slipway::function
