#include "slipway/document/edit/yaml_steps.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "slipway/document/edit_script.hpp"

namespace slipway::document {
namespace {

using Likeness = bool (*)(const Json& before, const Json& after);

/// A mapping's first member tends to be its name.
bool has_same_first_member(const Json& before, const Json& after) {
  const auto& members = members_at(before, {});
  const auto* counterpart = members.empty() ? nullptr : find_at(after, {members.begin()->key()});
  return counterpart != nullptr && *counterpart == members.begin()->value();
}

constexpr std::array<Likeness, 3> likenesses{
    [](const Json& before, const Json& after) { return before == after; },
    has_same_first_member,
    [](const Json&, const Json&) { return true; },
};

/// Pairs the elements that pass the first of `tests`, and those in between by the later ones.
void align(std::span<const YamlEntry> before, std::span<const Json> after, std::span<const Likeness> tests,
           std::vector<Step>& steps) {
  if (tests.empty() || before.empty() || after.empty()) {
    for (const auto& entry : before) steps.push_back({.entry = &entry});
    for (const auto& value : after) steps.push_back({.wanted = &value});
    return;
  }
  const auto alike = [&](std::size_t x, std::size_t y) { return tests[0](before[x].node.value, after[y]); };

  // Pairing both ends first keeps a changed element from being mistaken for a twin of its old self.
  const auto most = std::min(before.size(), after.size());
  std::size_t head = 0;
  std::size_t tail = 0;
  while (head < most && alike(head, head)) ++head;
  while (head + tail < most && alike(before.size() - tail - 1, after.size() - tail - 1)) ++tail;
  const auto middle = edit_script(before.size() - head - tail, after.size() - head - tail,
                                  [&](std::size_t x, std::size_t y) { return alike(head + x, head + y); });

  std::size_t removed = 0;
  std::size_t added = 0;
  for (const char mark : std::string(head, ' ') + middle + std::string(tail, ' ')) {
    if (mark != ' ') {
      ++(mark == '-' ? removed : added);
      continue;
    }
    align(before.first(removed), after.first(added), tests.subspan(1), steps);
    steps.push_back({&before[removed], &after[added]});
    before = before.subspan(std::exchange(removed, 0) + 1);
    after = after.subspan(std::exchange(added, 0) + 1);
  }
  align(before, after, tests.subspan(1), steps);
}

class MappingPlan {
 public:
  MappingPlan(const YamlNode& mapping, const JsonObject& wanted, const Anchors& anchors) : wanted_{wanted} {
    for (const auto& entry : mapping.entries) entry.merges ? add_merge(entry, anchors) : add_member(entry);
  }

  std::vector<Step> steps() const {
    std::vector<std::vector<Step>> added(old_.size() + 1);  // by the number of old entries above
    std::size_t above = 0;
    for (const auto& [name, value] : wanted_) {
      const auto found = origins_.find(name);
      if (found != origins_.end() && found->second.suffices) {
        above = found->second.index + 1;
        continue;
      }
      if (found != origins_.end()) above = std::max(above, found->second.index + 1);
      added[above].push_back({.wanted = &value, .name = name});
    }
    auto steps = added[0];
    for (std::size_t i = 0; i < old_.size(); ++i) {
      steps.push_back(old_[i]);
      steps.insert(steps.end(), added[i + 1].begin(), added[i + 1].end());
    }
    return steps;
  }

 private:
  /// The last entry that gives a member.
  struct Origin {
    std::size_t index;
    bool suffices;  ///< False for a merge that gives another value, which a new entry must override.
  };

  void add_member(const YamlEntry& entry) {
    origins_[entry.name] = {old_.size(), true};
    old_.push_back({&entry, wanted_.if_contains(entry.name)});
  }

  /// A merge stays unless it brings a member that is not wanted, or spoils one that is written above it.
  void add_merge(const YamlEntry& entry, const Anchors& anchors) {
    const bool known = entry.node.form == YamlNode::Form::alias && anchors.contains(entry.node.anchor);
    const auto* source = known ? anchors.at(entry.node.anchor) : &entry.node.value;
    const auto members = merged_members(*source);
    const auto fits = [&](const auto& member) {
      const auto* value = wanted_.if_contains(member.key());
      return value != nullptr && (*value == member.value() || !origins_.contains(member.key()));
    };
    if (members.is_null() || !std::ranges::all_of(members.get_object(), fits)) {
      return old_.push_back({&entry});
    }

    for (const auto& [name, value] : members.get_object()) {
      if (const auto hidden = origins_.find(name); hidden != origins_.end()) {
        auto& step = old_[hidden->second.index];
        if (!step.entry->merges) step.wanted = &step.entry->node.value;
      }
      origins_[std::string{name}] = {old_.size(), wanted_.at(name) == value};
    }
    old_.push_back({&entry, source});
  }

  const JsonObject& wanted_;
  std::vector<Step> old_;
  std::map<std::string, Origin, std::less<>> origins_;
};

}  // namespace

std::vector<Step> plan_steps(const YamlNode& collection, const Json& wanted, const Anchors& anchors) {
  if (wanted.is_object()) return MappingPlan{collection, wanted.get_object(), anchors}.steps();
  std::vector<Step> steps;
  align(collection.entries, items_at(wanted, {}), likenesses, steps);
  return steps;
}

}  // namespace slipway::document
