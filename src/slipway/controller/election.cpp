#include "slipway/controller/election.hpp"

#include <fmt/core.h>

#include <thread>

#include "slipway/kube/object.hpp"

namespace slipway::controller {
namespace {

using namespace std::chrono_literals;

const kube::Resource leases{"coordination.k8s.io", "v1", "Lease", "leases", true};

/// A Lease's times must have six decimals.
std::string micro_time() {
  const auto now = std::chrono::system_clock::now();
  auto text = format_timestamp(now);
  return text.insert(text.size() - 1, fmt::format(".{:06}", now.time_since_epoch() % 1s / 1us));
}

class Election {
 public:
  Election(kube::Client& client, const Candidacy& candidacy, const Progress& progress)
      : client_{client}, candidacy_{candidacy}, progress_{progress} {}

  void win(const Deadline& deadline) {
    while (!try_for_lease(deadline.at_most(candidacy_.renew_within))) deadline.pause_for(candidacy_.interval);
    progress_.notice("leading as " + candidacy_.identity);
  }

  /// Returns once the Lease is lost.
  void keep(const std::stop_token& stop) {
    while (true) {
      const Deadline grace{renewed_ + candidacy_.renew_within - Clock::now(), stop};
      if (!grace.pause_for(candidacy_.interval) ||
          (!try_for_lease(grace) && holder() != candidacy_.identity)) {
        break;
      }
    }
    progress_.warning("the Lease is lost; standing by");
  }

  void resign() {
    try {
      const Deadline deadline{2s};
      read(deadline);
      if (holder() != candidacy_.identity) return;
      set_at(lease_, {"spec", "holderIdentity"}, Json(""));
      set_at(lease_, {"spec", "leaseDurationSeconds"}, Json(1));
      client_.write(leases, lease_, deadline);
    } catch (const Error& error) {
      progress_.warning("cannot give up the Lease: " + error.message());
    }
  }

  bool may_hold() const { return may_hold_; }

 private:
  std::string holder() const { return text_at(lease_, {"spec", "holderIdentity"}); }

  void read(const Deadline& deadline) {
    const JsonObject metadata{{"namespace", candidacy_.namespace_name}, {"name", candidacy_.name}};
    auto live = client_.get(leases, candidacy_.namespace_name, candidacy_.name, deadline);
    Json lease = live ? std::move(*live) : JsonObject{{"metadata", metadata}};
    if (value_at(lease, {"spec"}) != value_at(lease_, {"spec"})) last_change_ = Clock::now();
    lease_ = std::move(lease);
  }

  bool try_for_lease(const Deadline& deadline) try {
    const auto started = Clock::now();
    read(deadline);
    const std::chrono::seconds lasts{integer_at(lease_, {"spec", "leaseDurationSeconds"}).value_or(0)};
    const bool is_anothers = !holder().empty() && holder() != candidacy_.identity;
    may_hold_ = !is_anothers || Clock::now() >= last_change_ + lasts;
    if (!may_hold_) {
      tell_once(ProgressEvent::Kind::notice, "standing by while the Lease is held by " + holder());
      return false;
    }
    lease_ = client_.write(leases, claimed(), deadline);
    renewed_ = started;
    last_told_.clear();
    return true;
  } catch (const Error& error) {
    tell_once(ProgressEvent::Kind::warning, fmt::format("cannot take the Lease {} in {}: {}", candidacy_.name,
                                                        candidacy_.namespace_name, error.message()));
    return false;
  }

  Json claimed() const {
    Json lease = lease_;
    if (holder() != candidacy_.identity) {
      const auto transitions = integer_at(lease, {"spec", "leaseTransitions"});
      set_at(lease, {"spec", "leaseTransitions"}, Json(transitions ? *transitions + 1 : 0));
      set_at(lease, {"spec", "acquireTime"}, Json(micro_time()));
    }
    set_at(lease, {"spec", "holderIdentity"}, Json(candidacy_.identity));
    set_at(lease, {"spec", "leaseDurationSeconds"}, Json(candidacy_.duration.count()));
    set_at(lease, {"spec", "renewTime"}, Json(micro_time()));
    return lease;
  }

  void tell_once(ProgressEvent::Kind kind, const std::string& text) {
    if (std::exchange(last_told_, text) != text) progress_.report({kind, text});
  }

  kube::Client& client_;
  const Candidacy& candidacy_;
  const Progress& progress_;
  Json lease_;
  /// A claim was sent, whether or not an answer came.
  bool may_hold_ = false;
  Clock::time_point last_change_;
  Clock::time_point renewed_;
  std::string last_told_;
};

void serve_term(Election& election, const std::stop_token& stop,
                const std::function<void(const std::stop_token&)>& lead) {
  std::stop_source term;
  const std::stop_callback pass_on{stop, [&] { term.request_stop(); }};
  const std::jthread renewer{[&](const std::stop_token& done) {
    try {
      election.keep(done);
    } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the work has ended
    }
    term.request_stop();
  }};
  lead(term.get_token());
}

}  // namespace

void take_turns(kube::Client& client, const Candidacy& candidacy, const Progress& progress,
                const std::stop_token& stop, const std::function<void(const std::stop_token&)>& lead) {
  Election election{client, candidacy, progress};
  const Deadline deadline{stop};
  try {
    while (true) {
      deadline.throw_if_cancelled();
      election.win(deadline);
      serve_term(election, stop, lead);
    }
  } catch (...) {
    if (election.may_hold()) election.resign();
    throw;
  }
}

}  // namespace slipway::controller
