#include "slipway/sandbox/sandbox.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <unistd.h>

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

constexpr std::string_view gone = "the sandbox's first process has ended";

/// Nothing if the first process has ended.
std::optional<net::FdMessage> receive_answer(const Fd& socket) {
  auto answer = net::receive_message(socket);
  if (!answer) return std::nullopt;
  const auto json = parse_json(answer->text);
  if (const Fields fields{json}; fields.has("error")) throw Error{fields.text("error")};
  return answer;
}

net::FdMessage await_answer(const Fd& socket, const Deadline& deadline) {
  if (!wait_readable(socket.get(), deadline)) throw TimedOut{"the sandbox's first process does not answer"};
  auto answer = receive_answer(socket);
  if (!answer) throw Error{std::string{gone}};
  return std::move(*answer);
}

Fd descriptor_in(net::FdMessage answer) {
  if (answer.descriptors.empty()) throw Error{"cannot take a socket from a sandbox: too many files are open"};
  return std::move(answer.descriptors.front());
}

/// The host's root is no one inside, so its files are given to the sandbox's root. Empty where the file
/// system cannot do that.
Fd with_mapped_owners(const Path& source, pid_t init) {
  const auto users = open_file(fmt::format("/proc/{}/ns/user", init), O_RDONLY);
  Fd tree{open_tree(AT_FDCWD, source.c_str(), OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE)};
  mount_attr settings{.attr_set = MOUNT_ATTR_IDMAP,
                      .propagation = MS_PRIVATE,
                      .userns_fd = static_cast<unsigned>(users.get())};
  if (mount_setattr(tree.get(), "", AT_EMPTY_PATH | AT_RECURSIVE, &settings, sizeof settings) != 0)
    tree.close();
  return tree;
}

}  // namespace

void InnerProcess::signal(int number) const {
  net::send_message(answer_, to_json(JsonObject{{"signal", number}}));
}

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
  for (const auto& [inside, share] : layout.shares) {
    const auto tree = geteuid() == 0 ? with_mapped_owners(share.source, pid_) : Fd{};
    net::send_message(requests_, "{}", tree ? std::vector{tree.get()} : std::vector<int>{});
  }
  await_answer(requests_, deadline);
  return first;
}

Fd Sandbox::request(const JsonObject& content, std::vector<int> descriptors) const {
  auto [ours, theirs] = net::make_socket_pair(net::Framing::packets);
  descriptors.insert(descriptors.begin(), theirs.get());
  if (!net::send_message(requests_, to_json(content), descriptors)) throw Error{std::string{gone}};
  return std::move(ours);
}

void Sandbox::admit(const Fd& visitor) const {
  net::send_message(visitor, "{}", {requests_.get()});
}

std::optional<Sandbox> Sandbox::visit(const Path& socket, const Deadline& deadline) {
  const auto host = net::connect_unix(socket, net::Framing::packets);
  if (!host) return std::nullopt;
  Sandbox sandbox;
  sandbox.requests_ = descriptor_in(await_answer(*host, deadline));
  return sandbox;
}

InnerProcess Sandbox::spawn(const InnerCommand& command) const {
  JsonArray numbers;
  std::vector<int> descriptors;
  for (const auto& [number, ours] : command.descriptors) {
    numbers.emplace_back(JsonObject{{"number", number}});
    descriptors.push_back(ours);
  }
  return InnerProcess{request({{"request", "spawn"},
                               {"arguments", to_json_array(command.arguments)},
                               {"environment", to_json_object(command.environment)},
                               {"descriptors", numbers},
                               {"attached", command.is_attached}},
                              descriptors)};
}

void Sandbox::run(InnerCommand command, const Deadline& deadline, const ByteSink& output,
                  int mildest_failure) const {
  auto pipe = make_pipe();
  const auto errors = make_memory_file("errors");
  command.descriptors.insert({{STDOUT_FILENO, pipe.write.get()}, {STDERR_FILENO, errors.get()}});
  command.is_attached = true;
  auto process = spawn(command);
  pipe.write.close();
  for (std::string bytes; wait_readable(pipe.read.get(), deadline) && read_some(pipe.read.get(), bytes);
       bytes.clear()) {
    if (output) output(bytes);
  }
  const auto status = process.wait(deadline);
  const auto& name = command.arguments.front();
  if (!status) {
    throw TimedOut{fmt::format("{} did not end within {}", name, format_duration(deadline.timeout()))};
  }
  if (status->code < mildest_failure) return;
  lseek(errors.get(), 0, SEEK_SET);
  throw Error{fmt::format("{} {}:\n{}", name, status->describe(),
                          quote_last_lines(read_all(errors.get(), 256 * mebibyte), 10))};
}

void Sandbox::signal(const std::string& program, int number, const Deadline& deadline) const {
  await_answer(request({{"request", "signal"}, {"program", program}, {"signal", number}}, {}), deadline);
}

Fd Sandbox::freeze(const Deadline& deadline) const {
  auto hold = request({{"request", "freeze"}}, {});
  await_answer(hold, deadline);
  return hold;
}

Fd Sandbox::make_socket(int family, int type, const std::stop_token& stop) const {
  return descriptor_in(await_answer(request({{"request", "socket"}, {"family", family}, {"type", type}}, {}),
                                    Deadline{1min, stop}));
}

std::optional<Fd> Sandbox::connect(const net::SocketAddress& target, const Deadline& deadline) const {
  auto socket = make_socket(target.address.family(), SOCK_STREAM, deadline.stop());
  if (!net::connect_tcp(socket, target, deadline)) return std::nullopt;
  return socket;
}

Fd Sandbox::listen(const net::SocketAddress& place) const {
  auto socket = make_socket(place.address.family(), SOCK_STREAM);
  const auto action = "cannot listen on the cluster's " + place.to_string();
  if (!net::serve_at(socket, place)) throw_system_error(action);
  return socket;
}

}  // namespace slipway::sandbox
