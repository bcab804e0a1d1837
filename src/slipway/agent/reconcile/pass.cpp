#include "slipway/agent/reconcile/pass.hpp"

#include <fmt/core.h>

#include "slipway/agent/reconcile/awaited.hpp"
#include "slipway/apply/write/sequence.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"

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
    const auto assignment = waits ? current_assignment() : std::nullopt;
    if (!assignment) return {settled};

    std::vector<std::vector<apply::Manifest>> sources;
    try {
      sources = render(*assignment);
    } catch (const Error& error) {
      return {misconfigured, error};
    }
    apply::Sequence sequence{assignment->default_namespace};
    if (auto unknown = create(sequence, std::move(sources))) return {unknown_kind, unknown};
    if (const auto lack = await()) return {lack->is_failure ? refused : unready, Error{lack->text}};
    if (attempt_.news.stop_requested() || current_assignment() != assignment) return {outdated};
    return {visit_.release(deadline_) ? released : settled};
  }

 private:
  std::optional<Assignment> current_assignment() const {
    return origin_.assignment_for(visit_.subject(),
                                  *workplace_.configuration.read_after(attempt_.seen, deadline_), deadline_);
  }

  std::vector<std::vector<apply::Manifest>> render(const Assignment& assignment) const {
    const auto turn = workplace_.rendering.enter({}, deadline_.stop());
    std::vector<std::vector<apply::Manifest>> sources;
    sources.reserve(assignment.sources.size());
    for (const auto& source : assignment.sources) {
      sources.push_back(source->render(assignment.context, options_.progress, deadline_));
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
    awaited_.consider(target);
  }

  void watch() const {
    std::stop_source either;
    const auto end = [&] { either.request_stop(); };
    const std::stop_callback on_stop{deadline_.stop(), end};
    const std::stop_callback on_news{attempt_.news, end};
    try {
      awaited_.watch({visit_.client(), options_, Deadline{attempt_.patience, either.get_token()}});
    } catch (const Cancelled&) {
      deadline_.throw_if_cancelled();
    }
  }

  std::optional<Awaited::Lack> await() const {
    const apply::Operation reading{visit_.client(), options_, deadline_};
    auto lack = awaited_.look(reading);
    if (!lack || lack->is_failure) return lack;
    const auto seat = workplace_.watching.try_enter(origin_.traits().initializer);
    if (!seat) return lack;
    watch();
    return awaited_.look(reading);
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
  Awaited awaited_;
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
