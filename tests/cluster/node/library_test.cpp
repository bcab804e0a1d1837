#include "slipway/apply/apply.hpp"
#include "slipway/cluster/control_plane.hpp"
#include "slipway/cluster/images.hpp"
#include "support/image_files.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

using Library = HostTest;

TEST_F(Library, PacksLoadsComparesAndWaits) {
  const cluster::ControlPlane node{{.node = true}};
  const cluster::ProgramImage box{.program = component("busybox"),
                                  .tag = "box:1",
                                  .additions = {{"/note", scratch.write("note", "added")}},
                                  .environment = {"WORD=set"}};
  EXPECT_THAT(cluster::pack_image(node, box), HasSubstr("box:1@sha256:"));
  EXPECT_THAT(cluster::push_image({.program = component("busybox"), .tag = node.registry() + "/pushed:1"}),
              StartsWith(node.registry() + "/pushed:1@sha256:"));
  const auto archive = scratch.write("saved.tar", to_tar(oci_archive({image_of({"content"})}, "saved:1")));
  EXPECT_THAT(cluster::load_images(node, archive, "renamed:2"), ElementsAre(HasSubstr("renamed:2@sha256:")));

  const auto yaml = pod_yaml("sleeper", "sleep 1000");
  EXPECT_THAT(apply::diff_yaml(node, yaml).changes.at(0).diff, HasSubstr("+  name: sleeper\n"));
  EXPECT_EQ(apply::apply_yaml(node, yaml).summary(), "1 created");
  EXPECT_EQ(apply::wait_for_yaml(node, yaml).summary(), "1 ready");
  EXPECT_EQ(apply::diff_yaml(node, yaml).changes.at(0).diff, "");
  EXPECT_EQ(shell_in(kube::Pod{node, "sleeper"}, "cat /note; echo \" $WORD\""), "added set\n");

  const kube::Endpoint elsewhere{{.server = "https://127.0.0.1:1"}};
  EXPECT_THAT(error_of([&] { cluster::pack_image(elsewhere, box); }),
              HasSubstr("only into a node of Slipway's"));
}

}  // namespace
}  // namespace slipway::test
