#include "slipway/cluster/envtest/stand_ins.hpp"

#include "slipway/base/environment.hpp"
#include "slipway/components/probing.hpp"
#include "slipway/components/toolbox.hpp"

namespace slipway::cluster {

/// A release that is too old for Slipway's own clusters is still the suite's choice.
Path real_program(std::string_view name, const Progress& progress) {
  if (const auto named = components::named_by_variables(name)) return named->path;
  return components::Toolbox{{}, progress}.require(name, Deadline{}).path;
}

/// envtest allows a start only 20 s, and this any time. So this is where a missing program is installed.
std::string real_help(std::string_view name, const Progress& progress) {
  const auto program = real_program(name, progress);
  return components::help_of_file(find_program(program).value_or(program), Deadline{});
}

void fit_pool_to_envtest(PoolOptions& options) {
  options.cluster = {.kubernetes_version = options.cluster.kubernetes_version,
                     .controllers = Controllers::none,
                     // The last two give the API server its own defaults back.
                     .apiserver_args = {"--service-cluster-ip-range=10.0.0.0/24",
                                        "--advertise-address=0.0.0.0", "--endpoint-reconciler-type=lease"},
                     .start = options.cluster.start};
  options.content = envtest_content;
}

}  // namespace slipway::cluster
