#include <fmt/core.h>

#include "slipway/base/text.hpp"
#include "slipway/kube/local_registry.hpp"
#include "slipway/oci/pack.hpp"
#include "support/http_server.hpp"
#include "support/image_files.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

using Images = NodeTest;

oci::Image saying(const std::string& word) {
  return oci::pack({.program = component("busybox"), .arguments = {"echo", word}}, Deadline{});
}

TEST_F(Images, ARepackReachesPodsUnderEveryPullPolicyWithoutItsRegistry) {
  const HttpServer its_registry{HttpServer::in_turn({{.status = 500}})};
  const auto name = fmt::format("127.0.0.1:{}/team/app", its_registry.port());
  for (const std::string word : {"first", "second"}) {
    for (const auto& tag : {name, std::string{"registry.invalid/app:1"}}) {
      succeeding(slipway({"image", "pack", "/bin/echo", "--tag", tag, "--cluster", "test", "--", word}));
    }
    EXPECT_EQ(output_of(fmt::format("image: '{}:latest'", name)), word + "\n");
    EXPECT_EQ(output_of("image: 'registry.invalid/app:1'"), word + "\n");
    EXPECT_EQ(output_of("image: 'registry.invalid/app:1', imagePullPolicy: Never"), word + "\n");
  }
  EXPECT_THAT(its_registry.requests(), IsEmpty());
}

TEST_F(Images, ArchivesAreLoadedUnderTheirOwnNames) {
  const auto file = scratch.write("saved.tar", to_tar(docker_archive(saying("saved"), "saved:dev")));
  EXPECT_THAT(succeeding(slipway({"image", "load", file, "--cluster", "test"})),
              StartsWith("docker.io/library/saved:dev@sha256:"));
  EXPECT_EQ(output_of("image: 'saved:dev'"), "saved\n");

  const auto image = saying("layout");
  const auto compressed = run({"gzip", "-1"}, to_tar(oci_archive({image}, "registry.invalid/layout:1"))).out;
  succeeding(slipway({"image", "load", "-", "--cluster", "test"}, compressed));
  EXPECT_EQ(output_of(fmt::format("image: 'registry.invalid/layout@{}'", image.digest())), "layout\n");

  const auto nameless = to_tar(docker_archive(image, ""));
  EXPECT_THAT(slipway({"image", "load", "-", "--cluster", "test"}, nameless).err,
              HasSubstr("give it one with --tag"));
  EXPECT_THAT(slipway({"image", "load", "-", "--cluster", "test", "--tag", "given"}, nameless).out,
              HasSubstr("given:latest@"));
}

TEST_F(Images, AnImageThatCannotBeUnpackedMovesNoTag) {
  const auto rubbish = oci::text_blob(oci::media_type::plain_layer, std::string(2000, 'x'));
  const auto broken =
      oci::Image::assemble(saying("broken").config, {{rubbish, rubbish->descriptor().digest}});
  const auto outcome =
      slipway({"image", "load", "-", "--cluster", "test"}, to_tar(docker_archive(broken, "box:1")));
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("containerd cannot take"), HasSubstr("invalid tar header")));
  EXPECT_EQ(output_of("image: 'box:1', imagePullPolicy: Always, args: [echo, intact]"), "intact\n");
}

TEST_F(Images, AProgramOnABaseKeepsItsLibrariesAndTheBasesFiles) {
  succeeding(slipway({"image", "pack", "/bin/bash", "--base", "box:1", "--tag", "both:1", "--cluster", "test",
                      "--user", "1234", "--env", "WORD=a b", "--", "-c",
                      "/busybox cat /www/index.html; echo \" $WORD $UID\""}));
  EXPECT_EQ(output_of("image: 'both:1'"), "hello a b 1234\n");
}

TEST_F(Images, TheRegistryHasOneNameOnBothSidesAlsoAfterItsPortChanges) {
  const auto registry =
      text_at(parse_json(slipway({"cluster", "list", "-o", "json"}).out).at("clusters").at(0), {"registry"});
  const auto announced = [] {
    kube::Client client{named().connection()};
    const auto found = kube::find_local_registry(client, Deadline{1min}).value_or(kube::LocalRegistry{});
    return found.is_slipways ? found.host : "";
  };
  EXPECT_EQ(announced(), registry);
  succeeding(slipway({"image", "pack", "/bin/echo", "--tag", registry + "/app", "--", "pushed"}));
  EXPECT_EQ(output_of(fmt::format("image: '{}/app'", registry)), "pushed\n");

  const auto port_of = [](const std::string& address) {
    return std::stoi(address.substr(address.rfind(':') + 1));
  };
  const auto server = named().status().server;
  named().stop();
  const HttpServer in_place_of_registry{HttpServer::in_turn({{}}), {}, port_of(registry)};
  const HttpServer in_place_of_server{HttpServer::in_turn({{}}), {}, port_of(server)};
  named().start();
  EXPECT_NE(named().registry(), registry);
  EXPECT_EQ(announced(), named().registry());
  EXPECT_EQ(output_of(fmt::format("image: '{}/app'", registry)), "pushed\n");
}

}  // namespace
}  // namespace slipway::test
