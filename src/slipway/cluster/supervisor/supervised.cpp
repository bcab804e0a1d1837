#include "slipway/cluster/supervisor/supervised.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/startup_probe.hpp"
#include "slipway/cluster/supervisor/standalone.hpp"
#include "slipway/cluster/supervisor/supervisor.hpp"
#include "slipway/cluster/timeouts.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

/// How much longer than the supervisor we wait, so that its own account of a timeout arrives.
constexpr auto patience = 20s;

void copy_logs(const Directory& directory, const Path& destination) try {
  make_private_directories(destination);
  for (const auto& file : list_directory(directory.path())) {
    if (file.extension() == ".log") copy_path(file, destination / file.filename());
  }
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): the start's own failure matters more
}

}  // namespace

bool attaches_output() {
  return to_lower(env("KUBEBUILDER_ATTACH_CONTROL_PLANE_OUTPUT").value_or("")) == "true";
}

Supervised::Supervised(Directory directory, const Request& request)
    : directory_{std::move(directory)},
      early_log_{make_memory_file("log")},
      stop_timeout_{stop_timeout(patience)} {
  const auto& options = request.options.start;
  const auto timeout = start_timeout(options);
  // A cluster that stays would keep the stream open for ever.
  const bool attached = attaches_output() && request.name.empty();
  auto [ours, theirs] = net::make_socket_pair();
  channel_.emplace(std::move(ours));
  auto command = standalone_command(options, {std::string{supervise_command}, directory_.path()});
  command.descriptors.insert(
      {{STDERR_FILENO, attached ? STDERR_FILENO : early_log_.get()}, {owner_socket_fd, theirs.get()}});
  supervisor_.emplace(command);
  theirs.close();
  try {
    channel_->send("start", {{"protocol", protocol_version},
                             {"request", request.to_json()},
                             {"attached", attached},
                             {"timeoutMs", std::chrono::ceil<std::chrono::milliseconds>(timeout).count()}});
    await("resolved", options.progress, Deadline{options.stop});
    has_directory_ = true;
    // A status would be drawn over what attached servers write.
    const Progress without_status{[&](const ProgressEvent& event) {
      if (event.kind != ProgressEvent::Kind::status) options.progress.report(event);
    }};
    await("ready", attached ? without_status : options.progress, Deadline{timeout + patience, options.stop});
    options.progress.status({});
  } catch (...) {
    if (has_directory_ && !request.logs_of_failure.empty()) copy_logs(directory_, request.logs_of_failure);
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
  const auto log = quote_log(has_directory_ ? directory_.log_of("supervisor")
                                            : Path{fmt::format("/proc/self/fd/{}", early_log_.get())},
                             12);
  return Error{fmt::format("the cluster's supervisor {}{}{}", how, log.empty() ? "" : ":\n", log)};
}

void Supervised::stop() noexcept {
  try {
    if (channel_) channel_->hang_up();
    if (supervisor_) supervisor_->wait(Deadline{stop_timeout_});
    // The supervisor does this itself, unless it was killed or never ran.
    const bool is_ours = has_directory_ && (supervisor_ || !FileLock::is_held(directory_.lock_file()));
    supervisor_.reset();
    if (is_ours && !directory_.is_committed()) directory_.discard();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next command's sweep reports it
  }
}

}  // namespace slipway::cluster
