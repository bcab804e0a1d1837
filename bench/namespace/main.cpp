// Prints how many seconds it takes to do what `NamespacePerTest` does around a test that makes one ConfigMap.
// The argument is a kubeconfig.

#include <fmt/core.h>

#include "slipway/kube/kubeconfig.hpp"
#include "slipway/testkit/cleaner.hpp"

int main(int argc, char** argv) try {
  using namespace slipway;
  if (argc != 2) throw Error{"usage: test_namespace KUBECONFIG"};
  const auto began = Clock::now();
  kube::Client client{kube::Kubeconfig{{.path = argv[1]}}.connection()};
  testkit::Cleaner cleaner{client};
  client.write(kube::builtin::config_maps(),
               testkit::ObjectName{"v1", "ConfigMap", "a", cleaner.make_namespace()}.to_json(), Deadline{});
  cleaner.clean({}, testkit::Cleaner::Until::empty);
  fmt::print("{:.6f}\n", std::chrono::duration<double>{Clock::now() - began}.count());
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
