#include <fmt/core.h>

#include <atomic>
#include <thread>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/cluster/cri/protobuf.hpp"
#include "slipway/cluster/network/registry_traffic.hpp"
#include "slipway/cluster/node/images/garbage.hpp"
#include "slipway/cluster/node/images/users.hpp"
#include "slipway/net/socket/sockets.hpp"
#include "support/basics.hpp"

// The rules for a node's images that need no node.
namespace slipway::test {
namespace {

using namespace cluster;
using oci::Reference;
using testing::Contains;
using testing::UnorderedElementsAre;

std::string digest_of(std::string_view word) {
  return "sha256:" + sha256_hex(word);
}

class NodeImages : public testing::Test {
 protected:
  /// Stores a manifest in the repository "app", with one layer or else with these children.
  std::string store(const std::string& word, const std::vector<std::string>& children = {}) {
    auto digest = digest_of(word);
    auto& registry = inventory.registry;
    registry.repositories["app"].manifests.insert(digest);
    registry.blobs.insert(digest);
    registry.manifests[digest].children = children;
    if (children.empty()) {
      const auto layer = digest_of(word + "'s layer");
      registry.manifests[digest].layers = {layer};
      registry.repositories["app"].blobs.insert(layer);
      registry.blobs.insert(layer);
    }
    return digest;
  }

  void tag(const std::string& digest) {
    inventory.registry.repositories["app"].tags["1"] = digest;
    inventory.registry.repositories["app"].history["1"].insert(digest);
  }

  Removals garbage(const std::set<std::string>& needed = {}) const {
    return find_garbage(inventory, [&](const std::string& each) { return needed.contains(each); });
  }

  Scratch scratch;
  Directory directory{scratch.path()};
  ImageRoutes routes = ImageRoutes::from_json(directory, nullptr)
                           .for_start_of({.registry_port = 4000})
                           .for_start_of({.registry_port = 5000});
  ImageInventory inventory{routes};
};

TEST_F(NodeImages, OnlyTheRegistrysOwnNamesLeadToItsRepositories) {
  for (const auto& [name, repository] : StringMap{{"localhost:5000/app", "app"},
                                                  {"localhost:4000/app", "app"},
                                                  {"localhost:6000/app", "loaded/localhost_6000/app"},
                                                  {"localhost/app", "loaded/localhost/app"},
                                                  {"Host.test:1/app", "loaded/host.test_1/app"}}) {
    EXPECT_EQ(routes.repository_of(Reference::parse(name)), repository);
  }
  for (const auto* name :
       {"localhost:5000/a/b", "localhost:6000/a/b", "[::1]:1/app", "docker.io/library/app"}) {
    routes.open_to(Reference::parse(name));
    EXPECT_EQ(routes.name_of(routes.repository_of(Reference::parse(name))).name(), name);
  }
}

TEST_F(NodeImages, TheFirstReleasesRoutesTellTheRegistrysEarlierNames) {
  for (const auto* host : {"localhost:1000", "localhost:2000", "localhost:6000", "host.test"}) {
    scratch.write(Path{"hub/hosts"} / host / "hosts.toml", "");
  }
  make_private_directories(storage_in(directory.hub().root()) / "repositories/loaded/localhost_6000/app");
  const auto moved = ImageRoutes::from_json(directory, JsonObject{{"registryPort", 2000}})
                         .for_start_of({.registry_port = 3000});
  EXPECT_THAT(strings_at(moved.to_json(), {"registryNames"}),
              ElementsAre("localhost:1000", "localhost:2000", "localhost:3000"));
}

TEST_F(NodeImages, AnObjectMentionsDigestsAnywhereAndNamesInItsSpec) {
  const auto object =
      parse_json(fmt::format(R"({{
    "metadata": {{"annotations": {{"last-applied": "{}"}}}},
    "spec": {{"sidecarImage": "localhost:4000/app", "name": "web", "containers": [{{"image": "app:1@{}", "args": ["--helper=x@{}"]}}]}},
    "status": {{"image": "app:other", "imageID": "app@{}"}}}})",
                             digest_of("stale"), digest_of("pin"), digest_of("flag"), digest_of("running")));
  EXPECT_THAT(images_mentioned_in(object, routes),
              UnorderedElementsAre("localhost:5000/app:latest", "docker.io/library/app@" + digest_of("pin"),
                                   digest_of("pin"), digest_of("flag"), digest_of("running")));
}

TEST_F(NodeImages, AnIndexKeepsItsImagesAndOneThatOutlivesItIsNotKeptForEver) {
  const auto first = store("first");
  const auto second = store("second");
  const auto index = store("index", {first, second});
  store("pushed by digest");
  tag(index);
  EXPECT_TRUE(garbage().empty());
  tag(store("newer"));
  EXPECT_TRUE(garbage({index}).empty());

  const auto removals = garbage({first});
  EXPECT_THAT(removals.paths,
              UnorderedElementsAre(manifest_link_path("app", index), history_path("app", "1", index),
                                   blob_path(index), manifest_link_path("app", second), blob_path(second),
                                   blob_link_path("app", digest_of("second's layer")),
                                   blob_path(digest_of("second's layer"))));
  inventory.notes = removals.new_notes;
  inventory.registry.repositories["app"].manifests.erase(index);
  EXPECT_THAT(garbage().paths, Contains(blob_path(first)));
}

TEST_F(NodeImages, AnIndexThatWasBothLoadedAndPushedKeepsEveryPlatform) {
  const auto ours = store("ours");
  const auto index = store("index", {ours, store("foreign")});
  inventory.notes = {{"app", ours, {index}}};
  tag(ours);
  inventory.registry.repositories["app"].tags["2"] = index;
  EXPECT_THAT(garbage().paths, IsEmpty());
}

TEST_F(NodeImages, APulledImageStaysForItsTagOrItsUser) {
  inventory.runtime = {{"tagged", {"host.test/a:1", "host.test/a@" + digest_of("a")}},
                       {"used", {"host.test/b@" + digest_of("b")}},
                       {"unused", {"host.test/c@" + digest_of("c")}},
                       {"moved", {"localhost:4000/app:1", "localhost:4000/app@" + digest_of("d")}}};
  tag(store("newer"));
  EXPECT_THAT(garbage({digest_of("b")}).runtime_images, ElementsAre("unused", "moved"));
  EXPECT_THAT(garbage({"localhost:5000/app:1"}).runtime_images, ElementsAre("used", "unused"));
}

/// One connection through `traffic`, of which the test plays both ends.
class Conversation {
 public:
  explicit Conversation(RegistryTraffic& traffic)
      : relay_{[this, &traffic](const std::stop_token& stop) {
          traffic.relay(client_.second, registry_.second, stop);
        }} {}

  void ask(const std::string& text) const { pass(client_.first, registry_.first, text); }
  void answer(const std::string& text) const { pass(registry_.first, client_.first, text); }

 private:
  static void pass(const Fd& from, const Fd& to, const std::string& text) {
    write_all(from.get(), text);
    std::string received;
    while (received.size() < text.size()) ASSERT_TRUE(read_some(to.get(), received));
  }

  std::pair<Fd, Fd> client_ = net::make_socket_pair();
  std::pair<Fd, Fd> registry_ = net::make_socket_pair();
  std::jthread relay_;
};

class Claims : public testing::Test {
 protected:
  std::set<std::string> claimed(Duration patience = 1min) {
    std::set<std::string> found;
    traffic.hold(Deadline{patience}, [&](const auto& digests) { found = digests; });
    return found;
  }

  /// On a connection of its own, as Docker sends each request.
  void send(const std::string& request, const std::string& body = {}, const std::string& header = {}) {
    const Conversation conversation{traffic};
    conversation.ask(request + " HTTP/1.1\r\n\r\n" + body);
    conversation.answer("HTTP/1.1 201 Created\r\n" + header + "\r\n\r\n");
  }

  std::atomic<int> minutes_passed = 0;
  RegistryTraffic traffic{[this] { return Clock::time_point{} + (minutes_passed.load() * 1min); }};
  const std::string layer = digest_of("layer");
};

TEST_F(Claims, ToABlobLastUntilItsManifestIsStored) {
  const auto read = digest_of("read");
  {
    const Conversation first{traffic};
    first.ask("GET /v2/app/blobs/" + read + " HTTP/1.1\r\n\r\n");
    first.ask("POST /v2/a/manifests/blobs/uploads/?mount=sha256%3A" + layer.substr(7) + " HTTP/1.1\r\n\r\n");
    EXPECT_THAT(claimed(), UnorderedElementsAre(read, layer));
  }
  send("PUT /v2/other/manifests/1", layer);
  for (const std::string status : {"400", "201"}) {
    EXPECT_THAT(claimed(), ElementsAre(layer));
    const Conversation next{traffic};
    next.ask("PUT /v2/a/manifests/manifests/1 HTTP/1.1\r\n\r\n");
    next.answer("HTTP/1.1 100 Continue\r\n\r\n");
    next.ask(layer);
    EXPECT_THAT(error_of([&] { claimed(1ms); }), HasSubstr("does not end"));
    next.answer("HTTP/1.1 " + status + " Done\r\n\r\n");
  }
  EXPECT_THAT(claimed(), IsEmpty());
}

TEST_F(Claims, ToAManifestLastUntilItHasATagOrAnIndex) {
  const auto child = digest_of("child");
  const auto index = digest_of("index");
  send("PUT /v2/app/manifests/" + child, layer, "Docker-Content-Digest: " + child);
  EXPECT_THAT(claimed(), ElementsAre(child));
  send("PUT /v2/app/manifests/" + index, child, "Docker-Content-Digest: " + index);
  EXPECT_THAT(claimed(), ElementsAre(index));
  send("PUT /v2/app/manifests/1", child, "Docker-Content-Digest: " + index);
  send("HEAD /v2/app/manifests/" + index);
  EXPECT_THAT(claimed(), IsEmpty());
}

TEST_F(Claims, LapseOnlyWhenThePushHasBeenSilentForTenMinutes) {
  send("HEAD /v2/app/blobs/" + layer);
  {
    const Conversation slow{traffic};
    slow.ask("PATCH /v2/app/blobs/uploads/1 HTTP/1.1\r\n\r\n");
    for (int piece = 0; piece < 3; ++piece) {
      minutes_passed += 9;
      EXPECT_THAT(claimed(), ElementsAre(layer));
      slow.ask("more");
    }
  }
  minutes_passed += 11;
  EXPECT_THAT(claimed(), IsEmpty());
}

TEST(Protobuf, ReadsWhatItWritesAndRefusesWhatIsCutShort) {
  const std::string text(300, 'x');
  const auto bytes = Protobuf::field(1, "a") + "\x20\x96\x01" + Protobuf::field(1, text);
  EXPECT_THAT(Protobuf{bytes}.texts(1), ElementsAre("a", text));
  EXPECT_EQ(Protobuf{bytes}.number(4), 150);
  EXPECT_THAT(error_of([&] { Protobuf{bytes.substr(0, 20)}.text(1); }), HasSubstr("damaged"));
}

}  // namespace
}  // namespace slipway::test
