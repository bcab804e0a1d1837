#include <fmt/core.h>

#include "slipway/base/build_info.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cli/framework/outline.hpp"

namespace slipway::cli {
namespace {

/// One line of text that roff takes for nothing else.
std::string as_text(std::string_view text) {
  std::string line = "\\&";
  for (const char each : text) {
    if (each == '\\') {
      line += "\\e";
    } else {
      line += each == '-' ? "\\-" : std::string(1, each == '\n' ? ' ' : each);
    }
  }
  return line + "\n";
}

std::string section_of(const Outline& command, const std::string& parents) {
  const auto name = parents + " " + command.name;
  auto text = ".SS\n" + as_text(name) + as_text(command.summary);
  for (const auto* list : {&command.arguments, &command.flags}) {
    for (const auto& each : *list) {
      if (each.names.back() == "--help") continue;
      text += ".TP\n.B\n" + as_text(trim(join(each.names, ", ") + " " + each.value)) + as_text(each.help);
    }
  }
  if (!command.example.empty()) text += ".TP\nExample:\n" + as_text(command.example);
  for (const auto& each : command.commands) text += section_of(each, name);
  return text;
}

}  // namespace

std::string format_manual(const Outline& root) {
  auto text = fmt::format(R"(.TH SLIPWAY 1 "" "slipway {}"
.nh
.ad l
.SH NAME
slipway \- {}
.SH SYNOPSIS
.B slipway
COMMAND [FLAG]... [ARGUMENT]...
.SH COMMANDS
)",
                          version(), root.summary);
  for (const auto& each : root.commands) text += section_of(each, root.name);
  return text + R"(.SH ENVIRONMENT
.TP
.B SLIPWAY_STATE_DIR
Where clusters, pools and snapshots are (default ~/.local/state/slipway)
.TP
.B SLIPWAY_CACHE_DIR
Where the programs that Slipway runs are installed (default ~/.cache/slipway)
.SH SEE ALSO
The full manual is in share/doc/slipway.
)";
}

}  // namespace slipway::cli
