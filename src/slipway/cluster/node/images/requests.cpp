#include "slipway/cluster/node/images/requests.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "slipway/base/error.hpp"
#include "slipway/base/stop_trigger.hpp"
#include "slipway/cluster/channel.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

Path socket_in(const Directory& directory) {
  return directory.path() / "images";
}

std::vector<NodeImage> ask(const Directory& directory, std::string_view type, JsonObject question,
                           const Deadline& deadline) {
  auto socket = net::connect_unix(socket_in(directory));
  if (!socket) {
    throw Error{fmt::format("the node of the cluster \"{}\" does not answer", directory.name()),
                "if an earlier release of Slipway started it, stop it and start it again"};
  }
  Channel supervisor{std::move(*socket)};
  supervisor.send(type, std::move(question));
  const auto answer = supervisor.receive(deadline);
  if (!answer) throw Error{fmt::format("the cluster \"{}\" has stopped", directory.name())};
  if (text_at(*answer, {"type"}) != "images")
    throw Error{text_at(*answer, {"message"}), text_at(*answer, {"hint"})};
  std::vector<NodeImage> images;
  for (const auto& each : items_at(*answer, {"images"})) images.push_back(NodeImage::from_json(each));
  return images;
}

std::vector<NodeImage> answer_to(const Json& question, const ImageAnswers& answers,
                                 const Deadline& deadline) {
  const auto type = text_at(question, {"type"});
  if (type == "list") return answers.list(deadline);
  if (type != "remove") throw Error{fmt::format("the node does not know the request \"{}\"", type)};
  std::vector<oci::Reference> names;
  for (const auto& name : strings_at(question, {"names"})) names.push_back(oci::Reference::parse(name));
  return answers.remove(names, flag_at(question, {"force"}), deadline);
}

}  // namespace

std::vector<NodeImage> ask_for_images(const Directory& directory, const Deadline& deadline) {
  return ask(directory, "list", {}, deadline);
}

std::vector<NodeImage> ask_to_remove(const Directory& directory, const std::vector<oci::Reference>& names,
                                     bool force, const Deadline& deadline) {
  JsonArray texts;
  for (const auto& name : names) texts.emplace_back(name.to_string());
  return ask(directory, "remove", {{"names", texts}, {"force", force}}, deadline);
}

net::Acceptor serve_image_requests(const Directory& directory, ImageAnswers answers) {
  auto converse = [answers = std::move(answers)](const Fd& connection, const std::stop_token& stop) {
    Channel asker{Fd::checked(fcntl(connection.get(), F_DUPFD_CLOEXEC, 0), "cannot copy a socket")};
    const auto question = asker.receive(Deadline{1min, stop});
    if (!question) return;
    const StopTrigger left{{asker.fd()}, stop};
    try {
      JsonArray images;
      for (const auto& each : answer_to(*question, answers, Deadline{1h, left.token()}))
        images.emplace_back(each.to_json());
      asker.send("images", {{"images", images}});
    } catch (const Error& error) {
      asker.send("failed", {{"message", error.message()}, {"hint", error.hint()}});
    }
  };
  return {net::listen_unix(socket_in(directory)), std::move(converse)};
}

}  // namespace slipway::cluster
