#include "slipway/cluster/control.hpp"

#include "slipway/cluster/cluster.hpp"
#include "slipway/net/socket/sockets.hpp"
#include "support/basics.hpp"

namespace slipway::test {
namespace {

TEST(ControlSocket, ServesOthersBesideASilentClientAndRefusesWhatItDoesNotKnow) {
  const auto own = cluster::Cluster::create({.options = {.controllers = cluster::Controllers::none}});
  const auto silent = cluster::visit_supervisor(own.directory());
  const auto answer_to = [&](const std::string& line) {
    auto supervisor = cluster::visit_supervisor(own.directory()).value();
    write_all(supervisor.fd(), line + "\n");
    return error_of([&] { supervisor.receive(Deadline{2min}).value().require_type("alive"); });
  };
  const auto protocol = std::to_string(cluster::protocol_version);
  EXPECT_EQ(answer_to(R"({"type": "ping"})"), "no error");
  EXPECT_THAT(answer_to(R"({"type": "status", "protocol": 999})"), HasSubstr("another release"));
  EXPECT_THAT(answer_to(R"({"type": "dance", "protocol": )" + protocol + "}"),
              HasSubstr(R"(the request "dance")"));
  EXPECT_THAT(answer_to(R"({"type": "stop", "graceMs": "soon"})"), HasSubstr("graceMs is a string"));
  EXPECT_THAT(answer_to("[]"), HasSubstr("must be an object"));
  EXPECT_EQ(answer_to(R"({"type": "ping"})"), "no error");
  EXPECT_THAT(read_file(own.directory().log_of("start")), HasSubstr("ms  api-server\n"));
}

TEST(Channel, AnUnknownMessageIsNoProgress) {
  auto [ours, theirs] = net::make_socket_pair();
  const cluster::Channel sender{std::move(theirs)};
  sender.progress().notice("on the way");
  sender.send("surprise");
  ProgressLog log;
  cluster::Channel receiver{std::move(ours)};
  EXPECT_THAT(error_of([&] { receiver.await("ready", log.progress(), Deadline{2min}); }),
              HasSubstr(R"("surprise" in place of "ready")"));
  EXPECT_EQ(log.text(), "on the way\n");
}

TEST(StoredRecord, AMemberThatIsMissingOrOfAnotherTypeIsNamed) {
  const Scratch scratch;
  const cluster::Record whole{.name = "dev",
                              .data_plane = cluster::DataPlaneRecord::with_one_node(),
                              .components = {{"etcd", {"etcd", {3, 5, 0}, "/etcd"}},
                                             {"kube-apiserver", {"kube-apiserver", {1, 34, 0}, "/server"}}},
                              .apiserver_args = {"--v=2"},
                              .port = 6443};
  const auto read = [&](const Json& json) {
    return cluster::Record::read(scratch.write("cluster.json", to_json(json)));
  };
  const auto stored = whole.to_json();
  EXPECT_EQ(read(stored).to_json(), stored);
  for (const auto& member : stored.as_object()) {
    const std::string key{member.key()};
    Json changed = stored;
    set_at(changed, {key}, Json(true));
    EXPECT_THAT(error_of([&] { read(changed); }),
                AllOf(HasSubstr("cluster.json: " + key + " is "), HasSubstr("must be")));
    erase_at(changed, {key});
    if (key == "dataPlane") continue;
    EXPECT_THAT(error_of([&] { read(changed); }), HasSubstr("it has no " + key));
  }
}

}  // namespace
}  // namespace slipway::test
