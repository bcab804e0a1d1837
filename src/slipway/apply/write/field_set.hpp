#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "slipway/document/json.hpp"

// The sets of fields in `metadata.managedFields`, and server-side apply's rules in terms of them. Nothing
// here does I/O. A null in an object or manifest counts as absent.
namespace slipway::apply {

/// A tree whose keys are "f:NAME" for a member, "k:JSON" for the list element with these keys, "v:JSON" for
/// the element with this value, and "." for the node itself. A leaf stands for itself.
using FieldSet = JsonObject;
/// Such keys, from the root to one field.
using FieldPath = std::vector<std::string>;

std::span<const Json> managers_of(const Json& object);
const FieldSet& fields_of(const Json& manager);

void unite(FieldSet& fields, const FieldSet& more);
void subtract(FieldSet& fields, const FieldSet& fewer);
/// Whether `fields` has this field, or one inside it.
bool touches(const FieldSet& fields, const FieldPath& path);

/// Those of `fields` that `manifest` has.
FieldSet present_in(const FieldSet& fields, const Json& manifest);
/// Those of `fields` that have one value in both objects. A list element that `fields` holds itself is left
/// out whole, because it cannot lose its keys.
FieldSet equal_in(const FieldSet& fields, const Json& first, const Json& second);

/// As the server names a field in a conflict: `.spec.ports[port=80,protocol="TCP"].name`.
std::string describe(const FieldPath& path);
/// The same for every field of a set.
std::set<std::string> describe_all(const FieldSet& fields);

/// Null if `object` has no such field.
const Json* find_field(const Json& object, const FieldPath& path);
void erase_field(Json& object, const FieldPath& path);

/// Whether `manifest` has an empty mapping or list where `fields` has content.
bool empties_any(const FieldSet& fields, const Json& manifest);

/// Removes those of `ours` that are neither in `manifest` nor in `theirs`.
void remove_dropped(Json& object, const FieldSet& ours, const FieldSet& theirs, const Json& manifest);

/// A leaf of `shape` is a mapping that is replaced whole, or one that was applied empty. This marks the
/// second kind, by the content that it still has in `applied`, the server's answer to `manifest`.
void mark_open_mappings(FieldSet& shape, const Json& manifest, const Json& applied);

/// Merges `manifest` into `object`. `shape` stands in for the schema: it shows the keys of lists, and which
/// mappings are replaced whole.
void merge(Json& object, const Json& manifest, const FieldSet& shape);

}  // namespace slipway::apply
