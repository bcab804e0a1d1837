#pragma once

#include <functional>
#include <string>

namespace slipway {

/// Something to tell a person while work goes on. Results are returned, never reported this way.
struct ProgressEvent {
  enum class Kind {
    step,     ///< Slow work begins.
    status,   ///< How far the work is. It replaces the last status, and may be dropped.
    notice,   ///< A choice that was made for the user.
    warning,  ///< Something is probably wrong, but the work goes on.
  };
  Kind kind;
  std::string text;
};

/// Where progress goes; by default nowhere. The listener may be called from several threads at once.
class Progress {
 public:
  using Listener = std::function<void(const ProgressEvent&)>;

  Progress() = default;
  explicit Progress(Listener listener) : listener_{std::move(listener)} {}

  void step(std::string text) const { report({ProgressEvent::Kind::step, std::move(text)}); }
  void status(std::string text) const { report({ProgressEvent::Kind::status, std::move(text)}); }
  void notice(std::string text) const { report({ProgressEvent::Kind::notice, std::move(text)}); }
  void warning(std::string text) const { report({ProgressEvent::Kind::warning, std::move(text)}); }

  void report(const ProgressEvent& event) const {
    if (listener_) listener_(event);
  }

 private:
  Listener listener_;
};

}  // namespace slipway
