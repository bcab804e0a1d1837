#pragma once

#include <functional>

#include "slipway/base/error.hpp"
#include "slipway/base/progress.hpp"
#include "slipway/document/json.hpp"

namespace slipway::agent {

/// Makes one line of each entry, whatever its text holds. Thread-safe if `write` is.
class Log {
 public:
  struct Options {
    bool json = true;
    bool debug = false;
    /// Gets a line without its end. By default lines go nowhere.
    std::function<void(std::string_view)> write;
  };

  Log() = default;
  explicit Log(Options options) : options_{std::move(options)} {}

  /// A log whose every entry has one more field.
  Log with(std::string_view key, std::string_view value) const;

  void debug(std::string_view message) const;
  void info(std::string_view message) const { enter("info", message); }
  void warning(std::string_view message) const { enter("warn", message); }
  void error(std::string_view message, const Error& cause) const;

  /// For the layers below.
  Progress progress() const;

 private:
  void enter(std::string_view level, std::string_view message) const;

  Options options_;
  JsonObject fields_;
};

/// An error's message and hint as one text.
std::string in_full(const Error& error);

}  // namespace slipway::agent
