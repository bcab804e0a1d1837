#include "slipway/agent/reconcile/workspace_lanes.hpp"

#include "slipway/agent/origin/workspaces.hpp"

namespace slipway::agent {

/// Keeps `kcp` told of one type.
class WorkspaceLanes::TypeWatch {
 public:
  TypeWatch(Kcp& kcp, TypeRef ref, Log log, const std::function<void()>& on_change)
      : kcp_{kcp}, ref_{std::move(ref)}, log_{std::move(log)}, client_{kcp.client_for(ref_)} {
    follower_.emplace(
        client_, WorkspaceType::collection_of(ref_),
        controller::Follower::Listener{
            .on_event =
                [this, &on_change](const kube::WatchEvent& event) {
                  note(event);
                  on_change();
                },
            .on_trouble = [this](const Error& error) { log_.error("cannot follow the type", error); },
            .lists_again = true});
  }
  TypeWatch(const TypeWatch&) = delete;
  TypeWatch& operator=(const TypeWatch&) = delete;

  ~TypeWatch() {
    follower_.reset();
    kcp_.remember(ref_, std::nullopt);
  }

 private:
  void note(const kube::WatchEvent& event) {
    std::optional<WorkspaceType> type;
    if (!event.objects.empty() && event.type != kube::WatchEvent::Type::deleted) {
      type = WorkspaceType::from_json(event.objects.front());
    }
    kcp_.remember(ref_, type);
    std::string complaint;
    if (!type) {
      complaint = "there is no such WorkspaceType; waiting for it";
    } else if (!type->has_initializer) {
      complaint = "new workspaces will not wait, as the WorkspaceType lacks spec.initializer: true";
    }
    if (std::exchange(last_complaint_, complaint) != complaint && !complaint.empty()) log_.warning(complaint);
  }

  Kcp& kcp_;
  TypeRef ref_;
  Log log_;
  kube::Client client_;
  std::string last_complaint_;
  std::optional<controller::Follower> follower_;
};

WorkspaceLanes::WorkspaceLanes(Kcp& kcp, Workplace& workplace, Log log, std::function<void()> on_change)
    : kcp_{kcp}, workplace_{workplace}, log_{std::move(log)}, on_change_{std::move(on_change)} {}

WorkspaceLanes::~WorkspaceLanes() = default;

void WorkspaceLanes::follow(const std::vector<InitTarget>& targets) {
  std::set<TypeRef> named;
  std::set<std::pair<std::string, std::string>> shards;
  for (const auto& target : targets) {
    if (!target.type) continue;
    const auto& ref = *target.type;
    named.insert(ref);
    if (const auto [place, is_new] = types_.try_emplace(ref); is_new) {
      const auto log = log_.with("type", ref.name).with("typePath", ref.path);
      try {
        place->second = std::make_unique<TypeWatch>(kcp_, ref, log, on_change_);
      } catch (const Error& error) {
        log.with("target", target.name).error("cannot follow the type", error);
      }
    }
    const auto type = kcp_.remembered(ref).value_or(WorkspaceType{});
    for (const auto& url : type.urls) shards.emplace(type.initializer, url);
  }

  const auto log_of = [this](const auto& shard) {
    return log_.with("initializer", shard.first).with("url", shard.second);
  };
  std::erase_if(lanes_, [&](const auto& each) {
    if (!shards.contains(each.first)) log_of(each.first).info("no longer serving");
    return !shards.contains(each.first);
  });
  std::erase_if(types_, [&](const auto& each) { return !named.contains(each.first); });
  for (const auto& shard : shards) {
    if (lanes_.contains(shard)) continue;
    lanes_.try_emplace(shard, make_workspace_origin(kcp_, shard.first, shard.second), workplace_, log_);
    log_of(shard).info("serving");
  }
}

void WorkspaceLanes::wake() {
  for (auto& [shard, lane] : lanes_) lane.wake();
}

}  // namespace slipway::agent
