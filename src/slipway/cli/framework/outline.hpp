#pragma once

#include <span>
#include <string>
#include <vector>

namespace slipway::cli {

/// A command as it was declared, for shell completion and the manual page.
struct Outline {
  struct Flag {
    /// "-n", "--namespace". An argument's is like "NAME".
    std::vector<std::string> names;
    /// Empty for a switch. "a|b" are its choices.
    std::string value;
    std::string help;
  };

  std::string name;
  std::string summary;
  std::string example;
  std::vector<Flag> flags;
  std::vector<Flag> arguments;
  std::vector<Outline> commands;
  std::vector<std::string> aliases;
  /// What follows the flags, if the arguments alone do not tell.
  std::string usage;
};

/// What the last of `words`, which may be empty, could become. With nothing, a shell offers files.
std::vector<std::string> complete(const Outline& root, std::span<const std::string> words);

/// In roff.
std::string format_manual(const Outline& root);

/// In Markdown.
std::string format_reference(const Outline& root);

}  // namespace slipway::cli
