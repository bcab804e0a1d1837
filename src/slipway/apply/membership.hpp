#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "slipway/document/json.hpp"
#include "slipway/kube/object_ref.hpp"

namespace slipway::apply {

constexpr std::string_view member_label = "applyset.kubernetes.io/part-of";

/// What an ApplySet's parent records of the members. KEP-3659 asks for the kinds and namespaces to look in.
/// The rest tells a member from an object to which someone copied its label. It does no I/O.
struct Membership {
  std::set<std::string> kinds;       ///< "Kind.group"
  std::set<std::string> namespaces;  ///< Beside the parent's.
  /// The field managers under which members were applied.
  std::set<std::string> managers;
  /// A short hash of each member's name. Nothing if the parent has no such list: it would have been too long,
  /// or the set was last applied by 0.1.
  std::optional<std::set<std::string>> names = std::set<std::string>{};

  static Membership recorded_in(const Json& parent);
  JsonObject to_annotations() const;

  /// For an object with `generateName`, the name is that prefix.
  void add(const kube::ObjectRef& member, std::string_view parent_namespace);
  void merge(Membership other);

  /// Whether an object that has the set's label got it by being applied as a member.
  bool includes(kube::ObjectRef ref, const Json& live) const;
};

}  // namespace slipway::apply
