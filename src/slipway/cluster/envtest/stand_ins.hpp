#pragma once

#include <string>
#include <vector>

#include "slipway/cluster/pool/pool.hpp"

// Slipway standing before the `etcd` and `kube-apiserver` that controller-runtime's envtest starts. Calls
// throw `Error`.
//
// Each runs the real program with the suite's flags. If etcd is untouched, the API server's stand-in first
// writes a seed into it, or else puts a pool's spare in the place of both servers.
namespace slipway::cluster {

/// The real program behind a stand-in, which is installed if it is missing.
Path real_program(std::string_view name, const Progress& progress = {});

/// The real program's answer to `--help`, for which envtest asks before each start.
std::string real_help(std::string_view name, const Progress& progress);

// Each of these two takes the real program's flags, and returns an exit code when the server has ended. It
// ends on SIGTERM, and also when the process that started it does. Call it before there are threads.
int stand_in_for_etcd(const std::vector<std::string>& flags);
int stand_in_for_api_server(const std::vector<std::string>& flags);

/// A pool whose spares have envtest's usual flags. Of `options`, the version and the start count.
void fit_pool_to_envtest(PoolOptions& options);

}  // namespace slipway::cluster
