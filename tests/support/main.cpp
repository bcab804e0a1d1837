#include <gmock/gmock.h>

#include <csignal>
#include <cstdlib>

#include "slipway/cluster/named_cluster.hpp"
#include "slipway/cluster/pool/pool.hpp"
#include "support/places.hpp"

// No test may reach the developer's own clusters or credentials. Only the cache of components is shared.
int main(int argc, char** argv) {
  using namespace slipway;
  testing::InitGoogleMock(&argc, argv);

  // A shell ignores it for a job in the background, and the tests press Ctrl-C.
  std::ignore = std::signal(SIGINT, SIG_DFL);

  const TempDir state;
  setenv("SLIPWAY_STATE_DIR", state.path().c_str(), 1);
  setenv("SLIPWAY_PROGRAM", test::slipway_program().c_str(), 1);
  setenv("KUBECONFIG", (state.path() / "none").c_str(), 1);
  setenv("KUBECACHEDIR", (state.path() / "kubectl").c_str(), 1);
  for (const auto* name : {"DOCKER_CONFIG", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"}) {
    setenv(name, state.path().c_str(), 1);
  }
  setenv("RC_PARAMS", "seed=20260101 max_success=200", 0);
  for (const auto* name : {"KUBERNETES_SERVICE_HOST", "USE_EXISTING_CLUSTER", "POD_NAMESPACE",
                           "SLIPWAY_CLUSTER_DIR", "REGISTRY_AUTH_FILE"}) {
    unsetenv(name);
  }

  const int result = RUN_ALL_TESTS();
  for (const auto& id : cluster::running_pools()) cluster::stop_pool(id);
  for (const auto& left : cluster::NamedCluster::list()) left.remove();
  // ctest cannot see into a group of tests, and takes this code for "skipped".
  const auto& run = *testing::UnitTest::GetInstance();
  const bool is_group = GTEST_FLAG_GET(filter).ends_with('*');
  return result == 0 && is_group && run.skipped_test_count() > 0 ? 77 : result;
}
