#pragma once

#include <sys/stat.h>

#include <functional>
#include <set>

#include "slipway/base/fs/files.hpp"
#include "slipway/document/json.hpp"

namespace slipway::function {

/// A file that a tool read or looked for, or a directory with all below it.
struct Input {
  /// Absolute.
  Path path;
  /// What does not count in a directory, as lines of a .gitignore.
  std::vector<std::string> ignored;

  /// The file itself, or the directory and what counts in it. Throws `Error`.
  std::vector<Path> files() const;

  auto operator<=>(const Input&) const = default;
};

/// What one piece of work read, wherever that is and whether or not it goes into an image. Calls throw
/// `Error`.
class Inputs {
 public:
  /// The work begins now.
  Inputs();
  /// Null gives inputs that are not current.
  static Inputs from_json(const Json& json);
  /// With their signature, unless one has changed since the work began.
  Json to_json() const;

  void add(Input input) { all_.insert(std::move(input)); }
  const std::set<Input>& all() const { return all_; }

  /// Changes whenever one of them does.
  std::string signature() const;
  /// Whether the work, as `from_json` gave it, saw them as they are now.
  bool are_current() const { return signature() == recorded_signature_; }
  bool changed_during_work() const;
  /// Whether one has changed since the file `stamp` was written, and yet has an older time, as after `mv` or
  /// `cp -p`. Tools that compare times miss that.
  bool are_backdated(const Path& stamp) const;

 private:
  bool any_file(const std::function<bool(const struct stat&)>& test) const;

  std::set<Input> all_;
  timespec start_{};
  std::string recorded_signature_;
};

}  // namespace slipway::function
