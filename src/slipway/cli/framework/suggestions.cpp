#include "slipway/cli/framework/suggestions.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace slipway::cli {
namespace {

using Words = std::vector<std::string>;
using Translation = std::pair<std::string_view, std::string_view>;

/// Commands of kind and kubectl that no change of order turns into ours.
constexpr std::array<Translation, 9> phrases{{{"get kubeconfig", "cluster kubeconfig"},
                                              {"export kubeconfig", "cluster kubeconfig"},
                                              {"export logs", "cluster diagnose"},
                                              {"cluster-info dump", "cluster diagnose"},
                                              {"load docker-image", "image load"},
                                              {"load image-archive", "image load"},
                                              {"rollout status", "wait"},
                                              {"create -f", "apply"},
                                              {"create -k", "apply"}}};

constexpr std::array<Translation, 7> synonyms{{{"get", "list"},
                                               {"ls", "list"},
                                               {"rm", "delete"},
                                               {"remove", "delete"},
                                               {"delete", "remove"},
                                               {"function", "func"},
                                               {"functions", "func"}}};

bool is_called(const Outline& command, const std::string& word) {
  return command.name == word || std::ranges::count(command.aliases, word) > 0;
}

const Outline* command_in(const Outline& group, const std::string& word) {
  const auto found =
      std::ranges::find_if(group.commands, [&](const Outline& each) { return is_called(each, word); });
  return found != group.commands.end() ? &*found : nullptr;
}

bool could_be_called(const Outline& command, const std::string& word) {
  return is_called(command, word) || command.name + "s" == word || command.name == word + "s" ||
         std::ranges::count(synonyms, Translation{word, command.name}) > 0;
}

/// The full names of the commands below `group` that are `wanted`, which is given a command and its group.
void find_commands(const Outline& group, const std::string& group_name, const auto& wanted, Words& found) {
  for (const auto& command : group.commands) {
    const auto name = group_name + " " + command.name;
    if (wanted(group, command)) found.push_back(name);
    find_commands(command, name, wanted, found);
  }
}

}  // namespace

Words commands_meant(const Outline& root, std::span<const std::string> words) {
  if (words.empty()) return {};
  const auto& first = words[0];
  const auto second = words.size() > 1 ? words[1] : "";
  const auto typed = first + " " + second;
  if (const auto* phrase = std::ranges::find(phrases, typed, &Translation::first); phrase != phrases.end()) {
    return {root.name + " " + std::string{phrase->second}};
  }

  const auto* known = command_in(root, first);
  if (known != nullptr && command_in(*known, second) != nullptr) return {};  // the mistake is further on

  Words found;
  const auto in_either_order = [&](const Outline& group, const Outline& command) {
    return (could_be_called(group, first) && could_be_called(command, second)) ||
           (could_be_called(group, second) && could_be_called(command, first));
  };
  find_commands(root, root.name, in_either_order, found);
  if (found.empty() && known == nullptr) {
    const auto in_any_group = [&](const Outline&, const Outline& command) {
      return is_called(command, first);
    };
    find_commands(root, root.name, in_any_group, found);
  }
  // Slipway's own command is shorter than its twins under kind and func.
  const auto depth = [](const std::string& name) { return std::ranges::count(name, ' '); };
  const auto least = found.empty() ? 0 : depth(std::ranges::min(found, {}, depth));
  std::erase_if(found, [&](const std::string& name) { return depth(name) > least; });
  return found;
}

}  // namespace slipway::cli
