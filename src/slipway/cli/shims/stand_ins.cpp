#include "slipway/cli/shims/stand_ins.hpp"

#include <cstdlib>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/process/own_program.hpp"
#include "slipway/base/process/process.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/envtest/stand_ins.hpp"

namespace slipway::cli {

std::optional<int> stand_in_for_envtest(std::span<const std::string> arguments, Console& console) {
  const auto name = Path{arguments.front()}.filename().string();
  if (std::ranges::count(components::stand_in_names, name) == 0) return std::nullopt;
  const auto directory = find_program(arguments.front()).value_or(Path{}).parent_path();
  const auto own = components::StandIns::in(directory);
  if (!own) {
    throw Error{arguments.front() + " is a link to Slipway, but not one of its stand-ins",
                "get those with: slipway envtest use -p path"};
  }
  // A suite may have named this directory in its code.
  if (!own->kubernetes_version.empty())
    setenv("KUBEBUILDER_ASSETS", absolute(directory).c_str(), 1);  // NOLINT(concurrency-mt-unsafe)

  std::vector flags(arguments.begin() + 1, arguments.end());
  if (name != "kubectl" && flags == std::vector<std::string>{"--help"}) {
    console.print_verbatim(cluster::real_help(name, console.progress()));
    return 0;
  }
  if (name == "kubectl" || (!flags.empty() && flags.front().starts_with("--version"))) {
    flags.insert(flags.begin(), cluster::real_program(name, console.progress()));
    replace_process({.arguments = flags});
  }
  return name == "etcd" ? cluster::stand_in_for_etcd(flags) : cluster::stand_in_for_api_server(flags);
}

Path cached_stand_ins(const components::StandIns& stand_ins) {
  const auto slipway = this_program();
  auto directory = cache_directory() / "shims-v1" /
                   sha256_hex(slipway.string() + to_json(stand_ins.to_json())).substr(0, 12);
  stand_ins.write(directory, slipway);
  return directory;
}

std::string shell_quoted(std::string_view text) {
  std::string word = "'";
  for (const char each : text) {
    // Outside the quotes, both kinds of shell read these two alike.
    word += each == '\'' || each == '\\' ? std::string{"'\\"} + each + '\'' : std::string{each};
  }
  return word + '\'';
}

}  // namespace slipway::cli
