#include "slipway/sandbox/sandbox.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/socket.h>

#include <csignal>

#include "slipway/base/error.hpp"
#include "slipway/base/system_error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/document/fields.hpp"
#include "slipway/net/socket/fd_message.hpp"
#include "slipway/net/socket/sockets.hpp"
#include "slipway/sandbox/cgroup/delegation.hpp"
#include "slipway/sandbox/init/init.hpp"
#include "slipway/sandbox/namespaces.hpp"

namespace slipway::sandbox {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view gone = "the node's first process has ended";

/// Nothing if the first process has ended.
std::optional<net::FdMessage> receive_answer(const Fd& socket) {
  auto answer = net::receive_message(socket);
  if (!answer) return std::nullopt;
  const auto json = parse_json(answer->text);
  if (const Fields fields{json}; fields.has("error")) throw Error{fields.text("error")};
  return answer;
}

net::FdMessage await_answer(const Fd& socket, const Deadline& deadline) {
  if (!wait_readable(socket.get(), deadline)) throw TimedOut{"the node's first process does not answer"};
  auto answer = receive_answer(socket);
  if (!answer) throw Error{std::string{gone}};
  return std::move(*answer);
}

}  // namespace

std::optional<ExitStatus> InnerProcess::wait(const Deadline& deadline) {
  if (!status_ && wait_readable(answer_.get(), deadline)) {
    const auto answer = receive_answer(answer_);
    const auto json = answer ? parse_json(answer->text) : Json{};
    status_ = ExitStatus::from_wait(answer ? static_cast<int>(Fields{json}.count("status")) : SIGKILL);
  }
  return status_;
}

Child Sandbox::start(Command init, const Layout& layout, const IdMap& ids, const Deadline& deadline) {
  auto [ours, theirs] = net::make_socket_pair(net::Framing::packets);
  requests_ = std::move(ours);
  init.arguments.emplace_back(init_command);
  init.descriptors[orders_fd] = theirs.get();
  init.new_namespaces =
      CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWPID | CLONE_NEWUTS | CLONE_NEWIPC;
  init.on_created = [&](pid_t process) {
    ids.write_to(process);
    if (!layout.cgroup.empty()) move_to_cgroup(layout.cgroup, process);
  };
  init.prepare = pass_on_capabilities;
  Child first{init};
  theirs.close();
  pid_ = first.pid();

  net::send_message(requests_, to_json(layout.to_json()));
  await_answer(requests_, deadline);
  return first;
}

Fd Sandbox::request(const JsonObject& content, std::vector<int> descriptors) const {
  auto [ours, theirs] = net::make_socket_pair(net::Framing::packets);
  descriptors.insert(descriptors.begin(), theirs.get());
  if (!net::send_message(requests_, to_json(content), descriptors)) throw Error{std::string{gone}};
  return std::move(ours);
}

InnerProcess Sandbox::spawn(const InnerCommand& command, int output_fd) const {
  JsonObject environment;
  for (const auto& [name, value] : command.environment) environment[name] = value;
  return InnerProcess{
      request({{"arguments", to_json_array(command.arguments)}, {"environment", environment}}, {output_fd})};
}

void Sandbox::run(const InnerCommand& command, const Deadline& deadline) const {
  auto output = make_pipe();
  auto process = spawn(command, output.write.get());
  output.write.close();
  const auto words = read_all(output.read.get(), 16 * mebibyte, deadline);
  const auto status = process.wait(deadline);
  const auto& name = command.arguments.front();
  if (!status) {
    throw TimedOut{fmt::format("{} did not end within {}", name, format_duration(deadline.timeout()))};
  }
  if (!status->ok()) {
    throw Error{fmt::format("{} {}:\n{}", name, status->describe(), quote_last_lines(words, 10))};
  }
}

void Sandbox::kill(const std::string& program, const Deadline& deadline) const {
  await_answer(request({{"kill", program}}, {}), deadline);
}

std::optional<Fd> Sandbox::connect(const std::string& address, int port, const Deadline& deadline) const {
  auto socket = make_socket(deadline.stop());
  if (!net::connect_tcp(socket, address, port, deadline)) return std::nullopt;
  return socket;
}

Fd Sandbox::listen(const std::string& address, int port) const {
  auto socket = make_socket({});
  sockaddr_in place{.sin_family = AF_INET, .sin_port = htons(static_cast<std::uint16_t>(port))};
  if (inet_pton(AF_INET, address.c_str(), &place.sin_addr) != 1 ||
      bind(socket.get(), reinterpret_cast<const sockaddr*>(&place), sizeof place) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    throw_system_error(fmt::format("cannot listen on the node's port {}", port));
  }
  return socket;
}

Fd Sandbox::make_socket(const std::stop_token& stop) const {
  auto answer = await_answer(request({}, {}), Deadline{1min, stop});
  if (answer.descriptors.empty()) throw Error{"cannot take a socket from the node: too many files are open"};
  return std::move(answer.descriptors.front());
}

}  // namespace slipway::sandbox
