#include "slipway/cluster/supervisor/supervised.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/process/own_program.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/startup_probe.hpp"
#include "slipway/cluster/supervisor/diagnosis.hpp"
#include "slipway/cluster/supervisor/low_priority.hpp"
#include "slipway/cluster/supervisor/supervisor.hpp"
#include "slipway/cluster/timeouts.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

/// How much longer than the supervisor we wait, so that its own account of a timeout arrives.
constexpr auto patience = 20s;

}  // namespace

Command own_process(const StartOptions& options, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), options.program.empty() ? find_own_program() : options.program);
  Command command{.arguments = std::move(arguments),
                  .environment = {{"SLIPWAY_CACHE_DIR", cache_directory()},
                                  {"SLIPWAY_STATE_DIR", state_directory()},
                                  {"KUBEBUILDER_ATTACH_CONTROL_PLANE_OUTPUT", std::nullopt}},
                  .directory = "/",
                  .new_session = true,
                  .die_with_parent = false};
  if (const auto file = chosen_authorities()) command.environment["SSL_CERT_FILE"] = absolute(*file);
  return command;
}

bool attaches_output() {
  return to_lower(env("KUBEBUILDER_ATTACH_CONTROL_PLANE_OUTPUT").value_or("")) == "true";
}

Supervised::Supervised(const Directory& directory, FileLock lock, const Spec& spec,
                       const StartOptions& options, Priority priority)
    : directory_{directory} {
  try {
    auto held = std::optional{std::move(lock)};
    stop_timeout_ = stop_timeout(patience);
    const auto timeout = start_timeout(options);
    // A cluster that stays would keep the stream open for ever.
    const bool attached = attaches_output() && spec.name.empty();
    {
      const auto handed_over = *std::exchange(held, std::nullopt);
      auto [ours, theirs] = net::make_socket_pair();
      const auto log = open_file(directory.log_of("supervisor"), O_WRONLY | O_CREAT | O_TRUNC);
      channel_.emplace(std::move(ours));
      auto command = own_process(options, {std::string{supervise_command}, directory.path()});
      command.descriptors = {{STDERR_FILENO, attached ? STDERR_FILENO : log.get()},
                             {owner_socket_fd, theirs.get()},
                             {directory_lock_fd, handed_over.fd()}};
      supervisor_.emplace(command);
    }
    std::optional<LowPriority> lowered;
    if (priority == Priority::low) lowered.emplace(supervisor_->pid());
    channel_->send("start", {{"protocol", protocol_version},
                             {"spec", spec.to_order()},
                             {"attached", attached},
                             {"timeoutMs", std::chrono::ceil<std::chrono::milliseconds>(timeout).count()}});
    await("ready", options.progress, Deadline{timeout + patience, options.stop});
  } catch (const Error& error) {
    stop();
    if (spec.node) throw with_diagnosis(error);
    throw;
  } catch (...) {
    stop();
    throw;
  }
}

void Supervised::release(const Directory& home) {
  channel_->send("release", {{"directory", home.path().string()}});
  await("released", {}, Deadline{5min});
  let_go();
}

void Supervised::let_go() {
  if (supervisor_) supervisor_->release();
  supervisor_.reset();
  channel_.reset();
}

bool Supervised::is_sound(kube::Client& admin, const Deadline& deadline) {
  return !failure() && cluster::is_sound(*channel_, admin, deadline);
}

std::optional<Error> Supervised::failure() {
  if (!failure_ && wait_readable(channel_->fd(), Deadline{0s})) {
    try {
      await("nothing but a failure", {}, Deadline{patience});
    } catch (const Error& error) {
      failure_ = error;
    }
  }
  return failure_;
}

void Supervised::await(std::string_view type, const Progress& progress, const Deadline& deadline) {
  if (!channel_->await(type, progress, deadline)) throw account_of_death();
}

Error Supervised::account_of_death() {
  const auto how = supervisor_ ? supervisor_->terminate(1s).describe() : "has ended";
  const auto log = quote_log(directory_.log_of("supervisor"), 12);
  return Error{fmt::format("the cluster's supervisor {}{}{}", how, log.empty() ? "" : ":\n", log)};
}

void Supervised::stop() noexcept {
  try {
    if (channel_) channel_->hang_up();
    if (supervisor_) supervisor_->wait(Deadline{stop_timeout_});
    // The supervisor does this itself, unless it was killed or never ran.
    const bool is_ours = supervisor_ || !FileLock::is_held(directory_.lock_file());
    supervisor_.reset();
    if (is_ours && !directory_.is_committed()) directory_.discard();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next command's sweep reports it
  }
}

}  // namespace slipway::cluster
