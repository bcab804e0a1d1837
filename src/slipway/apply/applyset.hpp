#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "slipway/apply/plan.hpp"

namespace slipway::apply {

constexpr std::string_view member_label = "applyset.kubernetes.io/part-of";

/// The set of objects that one input stands for, as KEP-3659 records it: members carry a label, and a parent
/// object lists the kinds and namespaces to look in. The list is widened before members are written and
/// narrowed after strays are gone, so that a run which is cut short loses track of nothing.
class ApplySet {
 public:
  /// Reads the parent that `options.applyset` names. Throws `Error` if it is no ApplySet of Slipway's.
  ApplySet(const Operation& operation, const Plan& plan);

  const std::string& id() const { return id_; }
  const kube::ObjectRef& parent() const { return parent_; }

  void widen() const;
  void narrow() const;

  /// The members that the plan lacks. Throws `Error` if one of them holds something that is to stay.
  std::vector<Target> find_strays(const Plan& plan, bool with_diffs) const;

 private:
  struct Scope {
    std::set<std::string> kinds;       ///< "Kind.group"
    std::set<std::string> namespaces;  ///< Beside the parent's.
  };

  void read_parent();
  void write_parent(const Scope& scope) const;
  std::vector<const kube::Resource*> resources_to_search(const kube::Discovery& discovery) const;

  const Operation& operation_;
  const kube::Resource& parent_resource_;
  kube::ObjectRef parent_;
  std::string id_;
  Scope recorded_;
  Scope current_;
};

/// Throws `Error` if `live` is a member of another set than `id`. An empty `id` allows any.
void require_no_other_applyset(const Json& live, const std::string& id);

}  // namespace slipway::apply
