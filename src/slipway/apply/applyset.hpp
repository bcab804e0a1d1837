#pragma once

#include <set>
#include <string>
#include <vector>

#include "slipway/apply/membership.hpp"
#include "slipway/apply/plan.hpp"

namespace slipway::apply {

/// A member that the input lacks.
struct Stray {
  Target target;
  std::string uid;
};

/// The set of objects that one input stands for, as KEP-3659 records it: members carry a label, and a parent
/// object says where to look for them. That record is widened before members are written and narrowed after
/// strays are gone, so that a run which is cut short loses track of nothing.
class ApplySet {
 public:
  enum class Purpose { prune, remove };

  /// Reads the parent that `options.applyset` names. Throws `Error` if it is no ApplySet of Slipway's.
  ApplySet(const Operation& operation, const Plan& plan, Purpose purpose = Purpose::prune);

  const std::string& id() const { return id_; }
  const kube::ObjectRef& parent() const { return parent_; }

  void widen() const;
  void narrow(const Plan& plan) const;

  /// The members that the plan lacks. Throws `Error` if one of them holds something that is not the set's to
  /// delete.
  std::vector<Stray> find_strays(const Plan& plan, bool with_diffs) const;

  /// Ends a set that has no members left. A parent that Slipway made is deleted, and any other loses the
  /// record. Returns what became of it.
  Change dissolve() const;

 private:
  /// An object that has the set's label.
  struct Labelled {
    kube::ObjectRef ref;
    const kube::Resource* resource;
    Json live;
  };

  bool has_custom_parent() const { return !parent_.group.empty(); }
  void read_parent();
  void write_parent(const Membership* membership) const;
  Membership widened() const;
  const kube::Resource* resource_for(const std::string& kind_and_group, const Plan& plan) const;
  std::vector<Labelled> list_labelled(const Plan& plan, bool whole_objects) const;
  void check_contents(const std::vector<kube::ObjectRef>& going, const std::set<std::string>& member_uids,
                      const Plan& plan) const;

  const Operation& operation_;
  Purpose purpose_;
  const kube::Resource& parent_resource_;
  kube::ObjectRef parent_;
  /// Empty if the set does not exist yet.
  std::string parent_uid_;
  std::string id_;
  Membership recorded_;
  Membership current_;
  /// What the input's CRDs make the server offer.
  std::vector<kube::Resource> defined_;
};

/// Throws `Error` if `live` is a member of another set than `id`. An empty `id` allows any.
void require_no_other_applyset(const Json& live, const std::string& id);

}  // namespace slipway::apply
