#include "slipway/agent/status.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/agent/log.hpp"
#include "slipway/agent/origin/namespaces.hpp"
#include "slipway/agent/origin/workspaces.hpp"
#include "slipway/agent/reconcile/visit.hpp"

namespace slipway::agent {
namespace {

using namespace std::chrono_literals;

class Inquiry {
 public:
  Inquiry(const kube::Connection& connection, const Scope& scope, const Deadline& deadline)
      : access_{connection, scope}, deadline_{deadline} {}

  Status run() {
    if (!access_.kcp) ask(*make_namespace_origin(access_.home, access_.shares_targets));
    for (const auto& [initializer, url] : find_shards()) {
      guarded(url, [&] { ask(*make_workspace_origin(*access_.kcp, initializer, url)); });
    }
    std::ranges::stable_sort(status_.waiting, {}, [](const Waiting& each) {
      return std::tie(each.subject.path, each.subject.name);
    });
    return std::move(status_);
  }

 private:
  struct Shard {
    std::string initializer;
    std::string url;
    auto operator<=>(const Shard&) const = default;
  };

  void guarded(const std::string& context, const std::function<void()>& work) try {
    work();
  } catch (Error& error) {
    error.add_context(context);
    status_.problems.push_back(error);
  }

  std::set<Shard> find_shards() {
    std::set<Shard> shards;
    for (const auto& target : configuration_->targets) {
      if (!access_.kcp || !target.type) continue;
      guarded("InitTarget " + target.name, [&, ref = *target.type] {
        const auto type = access_.kcp->find(ref, deadline_.at_most(15s));
        if (!type) throw Error{fmt::format(R"(there is no WorkspaceType "{}" in "{}")", ref.name, ref.path)};
        access_.kcp->remember(ref, type);
        for (const auto& url : type->urls) shards.insert({type->initializer, url});
      });
    }
    return shards;
  }

  void ask(Origin& origin) {
    const auto listing =
        origin.client().list(origin.traits().collection, deadline_.at_most(15s),
                             {.keep = [&](const Json& object) { return origin.is_waiting(object); }});
    for (const auto& object : listing.items) {
      if (auto reason = reason_for(origin, object)) {
        status_.waiting.push_back({origin.subject_of(object), origin.traits().initializer,
                                   text_at(object, {"metadata", "creationTimestamp"}), std::move(*reason)});
      }
    }
  }

  /// What an agent left, or else what can be told from here. Nothing for another agent's subject.
  std::optional<std::string> reason_for(const Origin& origin, const Json& object) {
    const auto subject = origin.subject_of(object);
    auto reason = origin.reason_in(object);
    try {
      const auto assignment = origin.assignment_for(subject, *configuration_, deadline_);
      if (!assignment) return std::nullopt;
      if (reason.empty()) reason = Visit{origin, subject, access_.home, {}}.reason_in_events(deadline_);
      if (!reason.empty()) return reason;
      for (const auto& source : assignment->sources) source->render(assignment->context, {}, deadline_);
    } catch (const Error& error) {
      return in_full(error);
    }
    return "no agent has reported on it: it is being filled, or none is running";
  }

  Access access_;
  const Deadline& deadline_;
  std::shared_ptr<const Configuration> configuration_ = access_.configuration.read_after({}, deadline_);
  Status status_;
};

}  // namespace

Status read_status(const kube::Connection& connection, const Scope& scope, const Deadline& deadline) {
  return Inquiry{connection, scope, deadline}.run();
}

}  // namespace slipway::agent
