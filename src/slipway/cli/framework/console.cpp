#include "slipway/cli/framework/console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "slipway/base/environment.hpp"
#include "slipway/base/fs/fd.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/base/text/unicode.hpp"

namespace slipway::cli {
namespace {

using namespace std::chrono_literals;

/// A message that cannot be written has nowhere else to go.
void write_message(std::string_view bytes) {
  std::ignore = std::fwrite(bytes.data(), 1, bytes.size(), stderr);
}

}  // namespace

Console::Console()
    : live_{isatty(STDERR_FILENO) == 1 && env("TERM") != "dumb"}, coloured_{live_ && !env("NO_COLOR")} {}

void Console::print(std::string_view text) {
  print_verbatim(printable(text));
}

void Console::print_json(const Json& value) {
  print_verbatim(with_valid_utf8(to_pretty_json(value)));
}

void Console::print_table(const std::vector<std::vector<std::string>>& rows, std::size_t gap) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string table;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      line += fmt::format("{:{}}", row[column], widths[column] + gap);
    }
    table.append(trim(line)).append("\n");
  }
  print(table);
}

void Console::tell(std::string_view text) {
  const std::scoped_lock lock{mutex_};
  clear_status();
  write_message(printable(text) + "\n");
}

void Console::error(const Error& error) {
  const std::scoped_lock lock{mutex_};
  clear_status();
  write_message(label("error", "31") + printable(error.message()) + "\n");
  if (!error.hint().empty()) write_message("  " + label("hint", "36") + printable(error.hint()) + "\n");
}

Progress Console::progress() {
  return Progress{[this](const ProgressEvent& event) { on_progress(event); }};
}

Progress Console::verbose_progress() {
  return Progress{[this](const ProgressEvent& event) {
    using enum ProgressEvent::Kind;
    if (event.kind == status && (event.text.empty() || only_counts_on(event.text))) return;
    on_progress({event.kind == status ? step : event.kind, event.text});
  }};
}

/// Whether a status of the last second differed from this one in nothing but its numbers.
bool Console::only_counts_on(std::string_view text) {
  std::string words{text};
  std::erase_if(words, [](char each) { return contains("0123456789.", {&each, 1}); });
  const std::scoped_lock lock{mutex_};
  if (words == counting_ && Clock::now() < next_count_) return true;
  counting_ = std::move(words);
  next_count_ = Clock::now() + 1s;
  return false;
}

void Console::on_progress(const ProgressEvent& event) {
  using enum ProgressEvent::Kind;
  const std::scoped_lock lock{mutex_};
  if (event.kind == status) return status_line_.show(event.text);
  clear_status();
  const auto prefix =
      event.kind == warning ? label("warning", "33") : label(event.kind == notice ? "note" : "slipway", "36");
  write_message(prefix + printable(event.text) + "\n");
}

void Console::print_verbatim(std::string_view bytes) {
  const std::scoped_lock lock{mutex_};
  clear_status();
  try {
    write_all(STDOUT_FILENO, bytes);
  } catch (Error& error) {
    error.add_context("standard output");
    throw;
  }
}

std::string Console::label(std::string_view word, std::string_view colour) const {
  return coloured_ ? fmt::format("\x1b[1;{}m{}:\x1b[0m ", colour, word) : fmt::format("{}: ", word);
}

}  // namespace slipway::cli
