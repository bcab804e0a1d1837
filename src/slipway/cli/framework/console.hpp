#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "slipway/base/duration.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/progress.hpp"
#include "slipway/cli/framework/status_line.hpp"
#include "slipway/document/json.hpp"

namespace slipway::cli {

/// Results go to standard output and all else to standard error, where a terminal also gets a live status
/// line. Control characters in any text are escaped. Thread-safe.
class Console {
 public:
  Console();

  /// Throws `Error` if standard output cannot be written.
  void print(std::string_view text);
  /// For text whose own format has made it safe.
  void print_verbatim(std::string_view bytes);
  void print_json(const Json& value);
  /// The first row is the heading.
  void print_table(const std::vector<std::vector<std::string>>& rows, std::size_t gap = 3);

  /// Lines for standard error.
  void tell(std::string_view text);
  void error(const Error& error);
  Progress progress();
  /// Each status gets a line that stays.
  Progress verbose_progress();

  void clear_status() { status_line_.clear(); }

 private:
  void on_progress(const ProgressEvent& event);
  bool only_counts_on(std::string_view text);

  std::string label(std::string_view word, std::string_view colour) const;

  bool live_;
  bool coloured_;
  std::recursive_mutex mutex_;
  StatusLine status_line_{live_};

  std::string counting_;
  Clock::time_point next_count_;
};

}  // namespace slipway::cli
