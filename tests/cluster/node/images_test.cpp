#include <fmt/core.h>

#include "slipway/apply/apply.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/node/images/registry_storage.hpp"
#include "slipway/cluster/state/directory.hpp"
#include "slipway/kube/local_registry.hpp"
#include "slipway/oci/pack/pack.hpp"
#include "slipway/oci/registry/push.hpp"
#include "support/http_server.hpp"
#include "support/image_files.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

using namespace std::string_literals;
using Images = NodeTest;

oci::Image saying(const std::string& word) {
  return oci::pack({.program = component("busybox"), .arguments = {"echo", word}}, Deadline{});
}

class ImageStore : public NodeTest {
 protected:
  static Outcome image(Words words, std::string_view input = {}) {
    words.insert(words.begin(), "image");
    words.insert(words.end(), {"--cluster", "test"});
    return slipway(words, input);
  }

  static void load(const oci::Image& content, const std::string& name) {
    succeeding(image({"load", "-"}, to_tar(oci_archive({content}, name))));
  }

  static void push(const oci::Image& content, const std::string& name) {
    oci::push(content, oci::Reference::parse(name), {}, Deadline{2min});
  }

  /// The users of each, by name.
  static std::map<std::string, std::vector<std::string>> listed() {
    const auto json = parse_json(succeeding(image({"list", "-o", "json"})));
    std::map<std::string, std::vector<std::string>> users;
    for (const auto& each : items_at(json, {"images"}))
      users[text_at(each, {"name"})] = strings_at(each, {"usedBy"});
    return users;
  }

  /// How many of the registry and containerd hold the image's own layer.
  static int copies_of(const oci::Image& content) {
    const auto& digest = content.layers.back().blob->descriptor().digest;
    const cluster::Directory directory{named().directory()};
    const auto unpacked = directory.node(0).root() /
                          "var/lib/containerd/io.containerd.content.v1.content/blobs/sha256" /
                          digest.substr(7);
    return static_cast<int>(
               path_exists(cluster::storage_in(directory.hub().root()) / cluster::blob_path(digest))) +
           static_cast<int>(path_exists(unpacked));
  }

  static bool is_freed(const oci::Image& content) {
    return eventually([&] { return copies_of(content) == 0; }, 2min);
  }

  /// A request to the repository "app" from the node's own network, on a connection of its own.
  static std::string request(const std::string& path, const Words& flags = {}) {
    Words words{"cluster", "exec", "test", "--", "curl", "--noproxy", "*", "-sS", "--fail-with-body"};
    words.insert(words.end(), flags.begin(), flags.end());
    words.push_back(fmt::format("http://{}/v2/app/{}", named().registry(), path));
    return succeeding(slipway(words));
  }

  /// Why a pod of this image does not start.
  static std::string refusal_of(const std::string& name, const std::string& policy) {
    kubectl({"run", "refused", "--image", name, "--image-pull-policy", policy});
    std::string reason;
    eventually([&] {
      reason = field("pod/refused", ".status.containerStatuses[0].state..reason");
      return !reason.empty() && reason != "ContainerCreating";
    });
    kubectl({"delete", "pod/refused", "--force"});
    return reason;
  }
};

/// It prints `word`, and has a layer that no other image has.
oci::Image version(const std::string& word) {
  auto image = saying(word);
  image.layers.push_back(image_of({word}).layers.front());
  return oci::Image::assemble(image.config, image.layers);
}

TEST_F(ImageStore, AnImageIsFoundByAllItsNamesAndDigestsAndByNoOther) {
  const auto ours = saying("ours");
  const auto foreign = Layout::absent({.architecture = "s390x"});
  auto later = oci::Platform::host();
  later.variant = "v9";
  Layout layout;
  const auto inner =
      layout.add_index({foreign, layout.add(saying("later"), later), layout.add(ours, ours.platform())});
  const auto outer = layout.add_index(JsonArray(1, inner));
  const auto archive = layout.files(
      {Layout::named(outer, "Registry.INVALID:444/app:1"), Layout::named(outer, "localhost:1/second:2")});
  succeeding(image({"load", "-"}, to_tar(archive)));

  const auto at = [](const Json& entry) { return "@" + text_at(entry, {"digest"}); };
  for (const auto& [name, policy] : StringMap{{"Registry.INVALID:444/app:1", "Never"},
                                              {"Registry.INVALID:444/app:1" + at(outer), "Always"},
                                              {"registry.invalid:444/app" + at(inner), "Never"},
                                              {"localhost:1/second:2" + at(outer), "Never"},
                                              {"localhost:1/second@" + ours.digest(), "Always"}}) {
    EXPECT_EQ(output_of(fmt::format("image: '{}', imagePullPolicy: {}", name, policy)), "ours\n") << name;
  }

  push(saying("pushed"), named().registry() + "/pushed:1");
  for (const auto& name :
       {"localhost:1/pushed:1"s, "registry.invalid/app:1"s, "registry.invalid:444/app" + at(foreign)}) {
    EXPECT_THAT(refusal_of(name, "IfNotPresent"), testing::ContainsRegex("ErrImagePull|ImagePullBackOff"))
        << name;
  }

  load(saying("again"), "registry.invalid:444/app:1");
  EXPECT_EQ(output_of("image: 'Registry.INVALID:444/app:1', imagePullPolicy: Never"), "again\n");
}

TEST_F(ImageStore, WhatNothingUsesIsFreedAndAllElseStays) {
  const auto pushed_name = named().registry() + "/app";
  const auto by_digest = version("by digest");
  const auto of_pod = version("pod");
  const auto of_workload = version("workload");
  const auto of_custom = version("custom");
  const auto unused = version("unused");
  succeeding(
      image({"load", "-", "--tag", "app@" + by_digest.digest()}, to_tar(oci_archive({by_digest}, "app:0"))));
  load(by_digest, "app:1");
  load(of_workload, "app:1");
  apply::apply_yaml(named(), fmt::format(R"(
apiVersion: batch/v1
kind: CronJob
metadata: {{name: nightly}}
spec:
  schedule: "@yearly"
  jobTemplate: {{spec: {{template: {{spec: {{restartPolicy: Never, containers: [{{name: main, image: "app@{}"}}]}}}}}}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: revisions.example.com}}
spec:
  group: example.com
  scope: Cluster
  names: {{kind: Revision, plural: revisions}}
  versions:
    - {{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}
---
{{apiVersion: example.com/v1, kind: Revision, metadata: {{name: first}}, status: {{resolved: "{}@{}"}}}}
)",
                                         oci::make_index({{of_workload}}).descriptor().digest, pushed_name,
                                         of_custom.digest()));
  push(of_custom, pushed_name + ":1");
  push(of_pod, pushed_name + ":1");
  EXPECT_EQ(output_of(fmt::format("image: '{}:1'", pushed_name)), "pod\n");
  push(version("newest"), pushed_name + ":1");
  load(unused, "app:1");
  load(version("newest"), "app:1");

  ASSERT_TRUE(is_freed(unused));
  EXPECT_EQ(copies_of(by_digest), 2);
  EXPECT_EQ(copies_of(of_pod), 2);
  EXPECT_EQ(copies_of(of_workload), 2);
  EXPECT_EQ(copies_of(of_custom), 1);
  EXPECT_THAT(listed()["docker.io/library/app@" + of_workload.digest()],
              ElementsAre("CronJob default/nightly"));

  kubectl({"delete", "pod/once-1"});
  EXPECT_TRUE(is_freed(of_pod));
  kubectl({"set", "image", "cronjob/nightly", "main=app:1"});
  EXPECT_TRUE(is_freed(of_workload));
  kubectl({"delete", "revision/first"});
  EXPECT_TRUE(is_freed(of_custom));

  // What was freed can come back, and the layers that it shared have stayed.
  load(unused, "app:2");
  EXPECT_EQ(output_of("image: 'app:2', imagePullPolicy: Always"), "unused\n");
  EXPECT_EQ(output_of(fmt::format("image: 'app@{}', imagePullPolicy: Never", by_digest.digest())),
            "by digest\n");
  EXPECT_EQ(output_of(fmt::format("image: '{}:1'", pushed_name)), "newest\n");
}

TEST_F(ImageStore, APushInFlightKeepsTheBlobsThatItHasSeen) {
  const auto name = named().registry() + "/app";
  const auto seen = version("seen");
  const auto unseen = version("unseen");
  push(seen, name + ":1");
  for (const auto& blob : {seen.config_blob, seen.layers.back().blob}) {
    request("blobs/" + blob->descriptor().digest, {"--head"});
  }
  push(seen, named().registry() + "/other:1");
  push(unseen, name + ":1");
  push(version("newest"), name + ":1");
  ASSERT_TRUE(is_freed(unseen));

  request("manifests/2",
          {"-XPUT", "-HContent-Type: " + seen.manifest.media_type, "--data-binary", seen.manifest.text});
  EXPECT_EQ(output_of(fmt::format("image: '{}:2'", name)), "seen\n");
}

TEST_F(ImageStore, ATagKeepsABlobThatItNamesBySha512) {
  const auto file = scratch.write("config", "{}");
  const auto digest = "sha512:" + std::string{cut(succeeding(run({"sha512sum", file})), " ").before};
  const auto location = request("blobs/uploads/", {"-XPOST", "-w%header{location}"});
  request(fmt::format("{}&digest={}", cut(location, "/v2/app/").after, digest),
          {"-XPUT", "-HContent-Type: application/octet-stream", "-d{}"});
  const auto manifest = to_json(JsonObject{{"schemaVersion", 2},
                                           {"config", JsonObject{{"digest", digest}, {"size", 2}}},
                                           {"layers", JsonArray{}}});
  request("manifests/1",
          {"-XPUT", fmt::format("-HContent-Type: {}", oci::media_type::manifest), "-d" + manifest});

  load(version("unused"), "app:1");
  load(version("newest"), "app:1");
  ASSERT_TRUE(is_freed(version("unused")));
  EXPECT_EQ(request("blobs/" + digest), "{}");
}

TEST_F(ImageStore, TheImagesOfTheFirstReleasesClusterStay) {
  const auto registry = named().registry();
  const auto pinned = version("pinned");
  const auto replaced = version("replaced");
  load(pinned, "app@" + pinned.digest());
  load(version("tagged"), "app:1");
  load(version("local"), "localhost:1/app:1");
  push(version("pushed"), registry + "/app:1");
  named().stop({.grace = 0s});

  // Release 0.1 filled the registry and containerd in the same way, but had no hub and kept no notes.
  const cluster::Directory directory{named().directory()};
  const auto node = directory.node(0);
  rename_path(directory.hub().root() / "var/lib/registry", node.root() / "var/lib/registry");
  rename_path(directory.image_routes(), node.configuration() / "hosts");
  remove_tree(directory.hub().path);
  const auto port = parse_integer(cut(registry, ":").after).value();
  write_file(node.path / "running.json", to_json(JsonObject{{"pid", 1}, {"registryPort", port}}));
  auto record = parse_json(read_file(directory.record_file()));
  set_at(record, {"node"},
         JsonObject{{"registryPort", port}, {"idMap", text_at(record, {"dataPlane", "idMap"})}});
  set_at(record, {"formatVersion"}, Json(1));
  for (const auto* later : {"dataPlane", "network", "schedulerFlags", "controllerManagerFlags"})
    erase_at(record, {later});
  write_file(directory.record_file(), to_json(record));
  named().start();
  load(replaced, "app:2");
  load(version("newest"), "app:2");
  ASSERT_TRUE(is_freed(replaced));

  for (const auto& [word, name] : StringMap{{"pinned", "app@" + pinned.digest()},
                                            {"tagged", "app:1"},
                                            {"local", "localhost:1/app:1"},
                                            {"pushed", registry + "/app:1"}}) {
    EXPECT_EQ(copies_of(version(word)), word == "pushed" ? 1 : 2) << name;
    EXPECT_EQ(output_of(fmt::format("image: '{}', imagePullPolicy: Always", name)), word + "\n");
  }
}

TEST_F(ImageStore, RemoveTakesOneNameAndRefusesOneInUse) {
  const auto content = version("shared");
  const auto pinned = version("pinned");
  const auto pinned_name = "docker.io/library/app@" + pinned.digest();
  for (const auto* name : {"app:1", "app:2", "other:1"}) load(content, name);
  load(pinned, pinned_name);
  EXPECT_EQ(output_of("image: 'app:2'"), "shared\n");
  EXPECT_THAT(succeeding(image({"list"})),
              testing::ContainsRegex("docker.io/library/app:2 +" + content.digest().substr(7, 12) +
                                     " .*iB +Pod default/once-1\n"));

  const auto before = listed();
  EXPECT_THAT(image({"remove", "app:1", "app:2"}).err, HasSubstr("app:2 is used by Pod default/once-1"));
  EXPECT_THAT(image({"remove", "app:1", "app:3"}).err, HasSubstr("has no image docker.io/library/app:3"));
  EXPECT_EQ(image({"remove", "--force", "slipway.invalid/pause:1"}).code, 1);
  EXPECT_EQ(image({"remove"}).code, 2);
  EXPECT_EQ(listed(), before);

  EXPECT_EQ(succeeding(image({"remove", "app:1", "app:former@" + pinned.digest()})),
            "docker.io/library/app:1 removed\n" + pinned_name + " removed\n");
  EXPECT_TRUE(is_freed(pinned));
  EXPECT_EQ(refusal_of("app:1", "Never"), "ErrImageNeverPull");
  EXPECT_EQ(output_of("image: 'app:2', imagePullPolicy: Always"), "shared\n");

  succeeding(image({"remove", "--force", "app:2", "other:1"}));
  EXPECT_EQ(copies_of(content), 2);
  kubectl({"delete", "pods", "--all"});
  EXPECT_TRUE(is_freed(content));
  EXPECT_THAT(listed(), ElementsAre(testing::Key("docker.io/library/box:1")));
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
  EXPECT_FALSE(path_exists(state_directory() / "images"));
  EXPECT_EQ(output_of(fmt::format("image: '{}/app'", registry)), "pushed\n");

  const auto port_of = [](const std::string& address) {
    return std::stoi(address.substr(address.rfind(':') + 1));
  };
  const auto server = named().status().server;
  named().stop({.grace = 0s});
  const HttpServer in_place_of_registry{HttpServer::in_turn({{}}), {}, port_of(registry)};
  const HttpServer in_place_of_server{HttpServer::in_turn({{}}), {}, port_of(server)};
  named().start();
  EXPECT_NE(named().registry(), registry);
  EXPECT_EQ(announced(), named().registry());
  EXPECT_EQ(output_of(fmt::format("image: '{}/app'", registry)), "pushed\n");
  EXPECT_THAT(slipway({"image", "remove", named().registry() + "/app", "--cluster", "test"}).err,
              HasSubstr("is used by Pod default/once-1"));
}

}  // namespace
}  // namespace slipway::test
