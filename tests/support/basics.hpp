#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "slipway/base/error.hpp"
#include "slipway/base/fs/files.hpp"
#include "slipway/base/progress.hpp"

namespace slipway::test {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

/// The message and hint of the `Error` that `work` throws, or "no error".
std::string error_of(const std::function<void()>& work);

/// Whether `condition` holds within a generous time.
bool eventually(const std::function<bool()>& condition, Duration timeout = 2min);

/// For what a timeout must say. A busy machine may not get far enough within a short one, so `attempt` is
/// called with `first`, and with twice as long for as long as its text does not match. It must be safe to
/// repeat.
testing::AssertionResult says_at_timeout(const std::function<std::string(Duration)>& attempt,
                                         const testing::Matcher<const std::string&>& expected,
                                         Duration first = 500ms);
/// The same for the `Error` that `attempt` throws.
testing::AssertionResult fails_at_timeout(const std::function<void(Duration)>& attempt,
                                          const testing::Matcher<const std::string&>& expected,
                                          Duration first = 500ms);

/// A directory for one test.
class Scratch : public TempDir {
 public:
  /// Returns the file's path.
  std::string write(const Path& name, std::string_view content) const;
  /// An executable file of shell commands.
  std::string script(const Path& name, std::string_view commands) const;
  std::string operator/(const Path& name) const { return path() / name; }
};

/// Sets a variable, or unsets it, until the end of the scope.
class ScopedVariable {
 public:
  ScopedVariable(std::string name, const std::optional<std::string>& value);
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable();

 private:
  std::string name_;
  std::optional<std::string> previous_;
};

/// Keeps the text of all progress but statuses.
class ProgressLog {
 public:
  Progress progress();
  std::string text() const;

 private:
  mutable std::mutex mutex_;
  std::string text_;
};

}  // namespace slipway::test
