#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "slipway/apply/problems.hpp"
#include "slipway/document/read/document.hpp"

namespace slipway::cli {

/// A value of kind's configuration, with its path for messages.
struct Setting {
  document::Node node;
  std::string path;

  Setting operator[](std::string_view key) const {
    return {node[key], path.empty() ? std::string{key} : path + "." + std::string{key}};
  }
  bool is_set() const { return !node.value().is_null(); }
  /// Of any scalar.
  std::string text() const;
  bool is_true() const;
  /// Of a mapping, and of a list.
  std::vector<std::pair<std::string, Setting>> members() const;
  std::vector<Setting> elements() const;
  /// The flags in an `extraArgs`, which is a mapping in v1beta3 and a list in v1beta4. Throws `Error` for
  /// anything else.
  std::vector<std::pair<std::string, Setting>> flags() const;
};

/// What there is to say of the settings that are not simply honoured. Each is said once, in the order of its
/// finding.
class Remarks {
 public:
  void note(const document::Location& place, std::string_view text);
  void has_no_effect(const Setting& setting, std::string_view reason);
  void refuse(const document::Location& place, std::string_view path, std::string_view reason,
              std::string hint = {});
  void refuse(const Setting& setting, std::string_view reason, std::string hint = {}) {
    refuse(setting.node.location(), setting.path, reason, std::move(hint));
  }
  /// Refuses the setting if `work` throws an `Error`.
  void attempt(const Setting& setting, const std::function<void()>& work);

  /// Returns the notes, or throws an `Error` with each refusal.
  std::vector<std::string> conclude() const;

 private:
  std::set<std::string> said_;
  std::vector<std::string> notes_;
  apply::Problems refusals_;
};

}  // namespace slipway::cli
