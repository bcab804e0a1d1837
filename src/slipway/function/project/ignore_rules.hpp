#pragma once

#include <bitset>
#include <optional>
#include <string_view>
#include <vector>

#include "slipway/base/fs/files.hpp"

namespace slipway::function {

/// The patterns of one file in the format of .gitignore. As in Git, a malformed pattern matches nothing.
class IgnoreRules {
 public:
  IgnoreRules() = default;
  explicit IgnoreRules(const std::vector<std::string>& lines);
  /// Throws `Error`.
  static IgnoreRules read(const Path& file);

  /// Whether the last pattern that matches excludes the path, or takes it back in. Nothing if none matches.
  /// The directories above the path are not looked at: a caller does not enter one that is excluded.
  std::optional<bool> excludes(const Path& relative, bool is_directory) const;

 private:
  /// The bytes that may stand at one place. Nothing for "*".
  using Symbol = std::optional<std::bitset<256>>;
  /// For the name of one file or directory. Nothing for "**".
  using Name = std::optional<std::vector<Symbol>>;

  struct Pattern {
    std::vector<Name> names;
    bool is_negated = false;
    bool only_directories = false;
  };

  void add(std::string_view line);

  std::vector<Pattern> patterns_;
};

}  // namespace slipway::function
