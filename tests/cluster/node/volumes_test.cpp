#include <fmt/core.h>

#include "support/node_fixture.hpp"

namespace slipway::test {
namespace {

using Volumes = NodeTest;

TEST_F(Volumes, ThatExistServeClaimsBeforeAnyIsMade) {
  std::string input;
  for (int i = 0; i < 12; ++i) {
    input += fmt::format(R"(---
{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: claim{0}}},
  spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}}}}}
---
{{apiVersion: v1, kind: PersistentVolume, metadata: {{name: kept{0}}}, spec: {{storageClassName: standard,
  accessModes: [ReadWriteOnce], capacity: {{storage: 1Gi}}, hostPath: {{path: /data/{0}}}}}}}
)",
                         i);
  }
  apply_and_wait(input);
  EXPECT_THAT(kubectl({"get", "pvc", "-o", "jsonpath={.items[*].spec.volumeName}"}),
              AllOf(HasSubstr("kept11"), Not(HasSubstr("pvc-"))));
}

}  // namespace
}  // namespace slipway::test
