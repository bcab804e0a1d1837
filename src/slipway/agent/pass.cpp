#include "slipway/agent/pass.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/apply/observer.hpp"
#include "slipway/apply/sequence.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::agent {
namespace {

using enum Outcome::Kind;

class Pass {
 public:
  Pass(Visit& visit, const Origin& origin, Workplace& workplace, const Attempt& attempt, const Log& log,
       const Deadline& deadline)
      : visit_{visit},
        origin_{origin},
        workplace_{workplace},
        attempt_{attempt},
        log_{log},
        deadline_{deadline} {}

  Outcome run() {
    bool waits = false;
    parallel_for(2, 2, [&](std::size_t job) {
      if (job == 0) {
        waits = visit_.seems_waiting(deadline_);
      } else {
        workplace_.configuration.read_after(attempt_.seen, deadline_);
      }
    });
    const auto order = waits ? current_order() : std::nullopt;
    if (!order) return {settled};

    std::vector<std::vector<apply::Manifest>> sources;
    try {
      sources = render(*order);
    } catch (const Error& error) {
      return {misconfigured, error};
    }
    apply::Sequence sequence{order->default_namespace};
    if (auto unknown = create(sequence, std::move(sources))) return {unknown_kind, unknown};
    if (auto missing = await()) return {unready, missing};
    if (attempt_.news.stop_requested() || current_order() != order) return {outdated};
    return {visit_.release(deadline_) ? released : settled};
  }

 private:
  std::optional<Order> current_order() const {
    return origin_.order_for(visit_.subject(), *workplace_.configuration.read_after(attempt_.seen, deadline_),
                             deadline_);
  }

  std::vector<std::vector<apply::Manifest>> render(const Order& order) const {
    const auto turn = workplace_.rendering.enter({}, deadline_.stop());
    std::vector<std::vector<apply::Manifest>> sources;
    sources.reserve(order.sources.size());
    for (const auto& source : order.sources) {
      sources.push_back(source->render(order.context, options_.progress, deadline_));
    }
    return sources;
  }

  /// An unknown kind ends only its own source, since a later one may bring it.
  std::optional<Error> create(apply::Sequence& sequence, std::vector<std::vector<apply::Manifest>> sources) {
    const auto turn = workplace_.writing.enter(visit_.subject().name, deadline_.stop());
    std::optional<Error> first_unknown;
    for (auto& manifests : sources) {
      try {
        for (auto& manifest : manifests) {
          note(sequence.write({visit_.client(), options_, deadline_}, std::move(manifest)));
        }
      } catch (const apply::UnknownKind& error) {
        if (!first_unknown) first_unknown = error;
      }
    }
    return first_unknown;
  }

  void note(apply::Target& target) {
    log_.debug(fmt::format("{} {}", target.ref().describe(), to_string(target.change.action)));
    auto type = text_at(parse_json(target.body), {"metadata", "annotations", wait_annotation});
    const auto is_same = [&](const apply::Target* other) { return other->ref() == target.ref(); };
    if (type.empty() || std::ranges::any_of(awaited_, is_same)) return;
    awaited_.push_back(&target);
    conditions_.push_back(std::move(type));
  }

  apply::Verdict judge(std::size_t index, const Json* live) const {
    using enum apply::Verdict::State;
    if (live == nullptr) return {pending, "it does not exist"};
    const auto condition = kube::condition_of(*live, conditions_[index]);
    if (condition.is_true()) return {done};
    return {pending, condition.exists() ? condition.describe() : "it has no condition " + conditions_[index]};
  }

  std::vector<apply::Verdict> look() const {
    std::vector<apply::Verdict> verdicts(awaited_.size());
    parallel_for(awaited_.size(), passes_at_once, [&](std::size_t index) {
      const auto& target = *awaited_[index];
      const auto live =
          visit_.client().get(*target.resource, target.ref().namespace_name, target.ref().name, deadline_);
      verdicts[index] = judge(index, live ? &*live : nullptr);
    });
    return verdicts;
  }

  void watch() const {
    std::stop_source either;
    const auto end = [&] { either.request_stop(); };
    const std::stop_callback on_stop{deadline_.stop(), end};
    const std::stop_callback on_news{attempt_.news, end};
    try {
      apply::observe({visit_.client(), options_, Deadline{attempt_.patience, either.get_token()}}, awaited_,
                     {}, [this](std::size_t index, const Json* live) { return judge(index, live); });
    } catch (const Cancelled&) {
      deadline_.throw_if_cancelled();
    }
  }

  /// Says what is not ready.
  std::optional<Error> await() const {
    if (awaited_.empty()) return std::nullopt;
    if (const auto seat = workplace_.watching.try_enter(origin_.traits().initializer)) watch();
    const auto verdicts = look();
    std::vector<std::string> missing;
    for (std::size_t index = 0; index < verdicts.size(); ++index) {
      if (verdicts[index].state == apply::Verdict::State::done) continue;
      missing.push_back(fmt::format("{} ({})", awaited_[index]->ref().describe(), verdicts[index].message));
    }
    if (missing.empty()) return std::nullopt;
    return Error{"waiting for " + join(missing, ", ")};
  }

  Visit& visit_;
  const Origin& origin_;
  Workplace& workplace_;
  const Attempt& attempt_;
  const Log& log_;
  const Deadline& deadline_;
  const apply::Options options_{.field_manager = "slipway-agent",
                                .policy = apply::WritePolicy::create_only,
                                .progress = log_.progress()};
  apply::Targets awaited_;
  std::vector<std::string> conditions_;
};

}  // namespace

Outcome make_pass(Visit& visit, const Origin& origin, Workplace& workplace, const Attempt& attempt,
                  const Log& log, const Deadline& deadline) try {
  return Pass{visit, origin, workplace, attempt, log, deadline}.run();
} catch (const kube::ApiError& error) {
  const auto creator = visit.object().is_null() ? "" : origin.creator_in(visit.object());
  if (contains(error.message(), "initializerPermissions")) {
    return {refused,
            Error{error.message(), "add a rule to the WorkspaceType; discovery needs nonResourceURLs"}};
  }
  const bool is_about_user =
      error.code() == 500 || (error.code() == 403 && contains(error.message(), "User \""));
  if (creator.empty() || !is_about_user) return {refused, error};
  return {refused, Error{error.message(),
                         fmt::format("kcp makes these requests as the workspace's creator, who is {}, "
                                     "unless the type has initializerPermissions",
                                     creator)}};
} catch (const Error& error) {
  return {refused, error};
} catch (const Cancelled&) {
  throw;
} catch (const std::exception& error) {
  return {refused, Error{error.what()}};
}

}  // namespace slipway::agent
