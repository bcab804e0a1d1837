#include <algorithm>
#include <functional>
#include <utility>

#include "slipway/base/text/text.hpp"
#include "slipway/cli/framework/outline.hpp"
#include "slipway/cluster/snapshot.hpp"
#include "slipway/components/catalog.hpp"
#include "slipway/function/build/runtime.hpp"
#include "slipway/testkit/addon.hpp"

namespace slipway::cli {
namespace {

using Words = std::vector<std::string>;

Words names_of(const auto& things, auto name) {
  Words names;
  for (const auto& each : things) names.emplace_back(std::invoke(name, each));
  return names;
}

Words values_of(const Outline::Flag& flag) {
  const auto& kind = flag.value.empty() ? flag.names.back() : flag.value;
  if (kind == "CLUSTER" || flag.names.back() == "--cluster") {
    return names_of(cluster::NamedCluster::list(), &cluster::NamedCluster::name);
  }
  if (kind == "SNAPSHOT") return names_of(cluster::Snapshot::list(), &cluster::Snapshot::name);
  if (kind == "COMPONENT") return names_of(components::catalog(), &components::Program::name);
  if (kind == "ADDON") return names_of(testkit::shipped_addons(), &testkit::AddonDefinition::name);
  if (kind == "LANGUAGE") return names_of(function::language_names(), std::identity{});
  if (kind == "SHELL") return {"bash", "zsh", "fish"};
  // Words in capitals stand for something else.
  if (flag.value != to_lower(flag.value) || !contains(flag.value, "|")) return {};
  const auto choices = split(flag.value, '|');
  return {choices.begin(), choices.end()};
}

const Outline::Flag* flag_with_value(const Outline& command, std::string_view name) {
  const auto found = std::ranges::find_if(
      command.flags, [&](const auto& each) { return std::ranges::count(each.names, name) > 0; });
  return found == command.flags.end() || found->value.empty() ? nullptr : &*found;
}

Words candidates(const Outline& root, std::span<const std::string> before, std::string_view word) {
  const auto* command = &root;
  const Outline::Flag* awaited = nullptr;
  std::size_t arguments = 0;
  for (const auto& each : before) {
    if (each == "--") return {};
    if (each == "=" || std::exchange(awaited, nullptr) != nullptr) continue;  // bash makes a word of "="
    const auto below = std::ranges::find_if(command->commands, [&](const Outline& other) {
      return other.name == each || std::ranges::count(other.aliases, each) > 0;
    });
    if (each.starts_with('-')) {
      awaited = flag_with_value(*command, each);
    } else if (below != command->commands.end()) {
      command = &*below;
    } else {
      ++arguments;
    }
  }
  if (awaited != nullptr) return values_of(*awaited);
  Words words;
  if (word.starts_with('-')) {
    for (const auto& each : command->flags) words.push_back(each.names.back());
    return words;
  }
  for (const auto& each : command->commands) words.push_back(each.name);
  return arguments < command->arguments.size() ? values_of(command->arguments[arguments]) : words;
}

}  // namespace

Words complete(const Outline& root, std::span<const std::string> words) {
  if (words.empty()) return {};
  auto all = candidates(root, words.first(words.size() - 1), words.back());
  std::erase_if(all, [&](const std::string& each) { return !each.starts_with(words.back()); });
  return all;
}

}  // namespace slipway::cli
