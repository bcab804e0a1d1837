#include "slipway/testkit/addons/manager.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>

#include "slipway/base/backoff.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/syntax.hpp"
#include "slipway/testkit/addons/record.hpp"
#include "slipway/testkit/addons/removal.hpp"

namespace slipway::testkit {
namespace {

using namespace std::chrono_literals;
using Graph = std::map<std::string, std::vector<std::string>>;

void visit(const Graph& graph, std::vector<std::string>& trail, std::vector<std::string>& order) {
  const auto name = trail.back();
  if (const auto first = std::ranges::find(trail, name); first + 1 != trail.end()) {
    throw Error{"addons depend on each other in a cycle: " + join({first, trail.end()}, " -> "),
                "take one of these dependencies out"};
  }
  if (!graph.contains(name) || std::ranges::count(order, name) > 0) return;
  for (const auto& needed : graph.at(name)) {
    trail.push_back(needed);
    visit(graph, trail, order);
    trail.pop_back();
  }
  order.push_back(name);
}

/// Each after those that it needs. Throws `Error` for a cycle.
std::vector<std::string> in_order(const Graph& graph) {
  std::vector<std::string> order;
  for (const auto& each : graph) {
    std::vector trail{each.first};
    visit(graph, trail, order);
  }
  return order;
}

/// Null for one that only its own program knows.
std::shared_ptr<const Addon> addon_for(const AddonRecord& record, const Addons& known) {
  const auto found = std::ranges::find(known, record.name, &Addon::name);
  if (found != known.end()) return *found;
  return record.declared ? recorded_addon(record) : nullptr;
}

void enable_one(const Addon& addon, const AddonContext& context) {
  const auto began = Clock::now();
  const auto mark = [&](bool complete) {
    auto record = AddonRecord::read(addon.name(), context);
    record.dependencies = addon.dependencies();
    record.complete = complete;
    record.save(context);
  };
  context.progress.step("deploying the addon " + addon.name());
  mark(false);
  addon.deploy(context);
  // The last look must not be cut short, or the error would not say what is missing.
  const auto look = [&] {
    return addon.ready({context.client, context.progress, Deadline{1min, context.deadline.stop()}});
  };
  if (const auto readiness = poll_until({10ms, 500ms}, context.deadline, look); !readiness) {
    throw TimedOut{fmt::format("not ready after {}: {}", format_duration(Clock::now() - began),
                               join(readiness.pending, ", "))};
  }
  mark(true);
}

/// Declared addons are checked together, before the first of them goes. What one that is written in C++
/// takes away is not known, so those after it are checked once it has gone.
void remove_in_turn(const std::vector<AddonRecord>& records, const Addons& known, const AddonContext& context,
                    const DisableOptions& options) {
  auto first_unchecked = records.begin();
  for (auto record = records.begin(); record != records.end(); ++record) {
    if (record->declared && record >= first_unchecked && !options.delete_contents) {
      first_unchecked = std::ranges::find(record, records.end(), false, &AddonRecord::declared);
      require_safe_removal({record, first_unchecked}, context);
    }
    try {
      addon_for(*record, known)->remove(context);
      record->erase(context);
    } catch (Error& error) {
      error.add_context("addon " + record->name);
      throw;
    }
  }
}

}  // namespace

void check_dependencies(const Addons& addons, const std::optional<std::set<std::string>>& present) {
  Graph graph;
  for (const auto& addon : addons) {
    if (!kube::is_dns_label(addon->name())) {
      throw Error{fmt::format("\"{}\" cannot be an addon's name", addon->name())};
    }
    if (!graph.emplace(addon->name(), addon->dependencies()).second) {
      throw Error{fmt::format("the addon {} is given twice", addon->name())};
    }
  }
  for (const auto& [name, dependencies] : graph) {
    for (const auto& needed : dependencies) {
      if (!present || graph.contains(needed) || present->contains(needed)) continue;
      throw Error{fmt::format("the addon {} depends on {}, which is not enabled", name, needed),
                  fmt::format("add {} too", needed)};
    }
  }
  in_order(graph);
}

void enable_addons(const Addons& addons, const AddonContext& context) {
  if (addons.empty()) return;
  std::set<std::string> ready;
  Graph whole;
  for (const auto& [name, record] : AddonRecord::read_all(context)) {
    if (record.complete) ready.insert(name);
    whole[name] = record.dependencies;
  }
  for (const auto& addon : addons) {
    ready.erase(addon->name());
    auto& earlier = whole[addon->name()] = addon->dependencies();
    std::ranges::copy_if(addon->predecessors(), std::back_inserter(earlier), [&](const std::string& name) {
      return std::ranges::count(addons, name, &Addon::name) > 0;
    });
  }
  check_dependencies(addons, ready);
  in_order(whole);

  std::stop_source ending;
  const std::stop_callback pass_on{context.deadline.stop(), [&] { ending.request_stop(); }};
  const AddonContext shared{context.client, context.progress, context.deadline.with_stop(ending.get_token())};
  std::mutex mutex;
  std::condition_variable_any one_is_ready;
  std::exception_ptr first_failure;
  const auto fail = [&] {
    const std::scoped_lock lock{mutex};
    if (!first_failure) first_failure = std::current_exception();
  };
  parallel_for_each(addons, addons.size(), [&](const std::shared_ptr<const Addon>& addon) {
    try {
      std::unique_lock lock{mutex};
      one_is_ready.wait(lock, ending.get_token(), [&] {
        return std::ranges::all_of(whole.at(addon->name()),
                                   [&](const auto& each) { return ready.contains(each); });
      });
      lock.unlock();
      shared.deadline.throw_if_cancelled();
      enable_one(*addon, shared);
      lock.lock();
      ready.insert(addon->name());
      return one_is_ready.notify_all();
    } catch (Error& error) {
      error.add_context("addon " + addon->name());
      fail();
    } catch (...) {
      fail();
    }
    ending.request_stop();
  });
  if (first_failure) std::rethrow_exception(first_failure);
}

void disable_addons(const std::vector<std::string>& names, const Addons& known, const AddonContext& context,
                    const DisableOptions& options) {
  const auto records = AddonRecord::read_all(context);
  Graph going;
  for (const auto& name : names) {
    if (!records.contains(name)) {
      throw Error{fmt::format("the addon {} is not enabled", name),
                  "see: slipway cluster addon list CLUSTER"};
    }
    if (!addon_for(records.at(name), known)) {
      throw Error{fmt::format("the addon {} is part of a program, and only that can remove it", name)};
    }
    going[name] = records.at(name).dependencies;
  }
  for (const auto& [name, record] : records) {
    for (const auto& needed : record.dependencies) {
      if (going.contains(name) || !going.contains(needed)) continue;
      throw Error{fmt::format("the addon {} depends on {}", name, needed),
                  fmt::format("disable {} too", name)};
    }
  }
  std::vector<AddonRecord> in_turn;
  for (const auto& name : in_order(going)) in_turn.insert(in_turn.begin(), records.at(name));
  remove_in_turn(in_turn, known, context, options);
}

std::vector<AddonStatus> list_addons(const Addons& known, const AddonContext& context) {
  std::vector<AddonStatus> all;
  for (const auto& [name, record] : AddonRecord::read_all(context)) {
    const auto addon = addon_for(record, known);
    auto readiness = addon ? addon->ready(context) : Readiness{};
    if (readiness && !record.complete) readiness.pending.emplace_back("its deployment did not finish");
    all.push_back({name, record.version, record.dependencies, std::move(readiness)});
  }
  return all;
}

}  // namespace slipway::testkit
