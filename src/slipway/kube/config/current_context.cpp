#include "slipway/kube/config/current_context.hpp"

#include <fmt/core.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/fs/files.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/document/read/document.hpp"

namespace slipway::kube {
namespace {

std::vector<Path> candidates_for(const KubeconfigOptions& options) {
  if (!options.path.empty()) return {options.path};
  const auto list = env("KUBECONFIG");
  if (!list) return {Path{env("HOME").value_or("/")} / ".kube/config"};
  const auto entries = split(*list, ':');
  return {entries.begin(), entries.end()};
}

}  // namespace

void announce_current_context(const KubeconfigOptions& options, const Progress& progress) try {
  if (!options.context.empty()) return;
  for (const auto& file : candidates_for(options)) {
    if (std::error_code ignored; !is_regular_file(file, ignored)) continue;  // a pipe can be read only once
    for (const auto& root : document::read_values(read_file(file), file, {.scalars_as_text = true})) {
      if (const auto name = text_at(root, {"current-context"}); !name.empty()) {
        return progress.notice(fmt::format("using the current context \"{}\" of {}", name, file.string()));
      }
    }
  }
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): connecting fails with the same error
}

}  // namespace slipway::kube
