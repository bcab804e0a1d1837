#include "slipway/function/invoke/local_run.hpp"

#include <fmt/core.h>

#include "slipway/base/backoff.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/build/dockerfile.hpp"
#include "slipway/function/build/runtime.hpp"
#include "slipway/function/project/placeholder.hpp"
#include "slipway/net/http/client.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::function {
namespace {

using namespace std::chrono_literals;

constexpr int usual_port = 8080;
constexpr auto host_file = "host";

/// One that listens on all addresses is reached on loopback.
std::string host_to_dial(const std::string& host) {
  return is_one_of(host, {"0.0.0.0", "[::]"}) ? "127.0.0.1" : host;
}

bool is_listening(const std::string& host, int port, const Deadline& deadline) {
  return net::dial(host, port, deadline.at_most(1s)).has_value();
}

}  // namespace

LocalRun::LocalRun(RunOptions options) : options_{std::move(options)} {
  choose_address();
}

void LocalRun::start(const Project& project, const std::stop_token& stop) {
  const auto& function = project.function();
  if (const auto dockerfile = find_dockerfile(project)) {
    if (find_language(function.runtime) == nullptr) {
      throw Error{fmt::format("a local run is a process of this machine, and a {} function has only its {}",
                              function.runtime, dockerfile->string()),
                  hint_for(Cause::needs_container)};
    }
    options_.progress.notice(
        fmt::format("a local run uses this machine's toolchain, and not the {}", dockerfile->string()));
  }
  EnvironmentChanges variables;
  for (const auto& variable : function.variables) {
    const auto value = local_value(variable);
    if (value) variables[variable.name] = *value;
    if (!value) {
      options_.progress.warning(fmt::format("only a cluster knows {}, so it is left out", variable.value));
    }
  }
  if (!function.volumes.empty()) options_.progress.warning("a local run has no volumes");

  auto command = [&] {
    const BuildContext context{project, options_.progress, Deadline{stop}};
    options_.progress.step("building " + function.name);
    return language_of(function).make_runtime(context)->build_for_local_run();
  }();
  end();
  if (!std::exchange(has_started_, true) && options_.address.empty())
    choose_address();  // the port may have been taken meanwhile
  for (const auto& [name, value] : listen_variables(host_, port_)) variables[name] = value;
  variables.merge(command.environment);
  command.environment = variables;
  if (command.directory.empty()) command.directory = project.directory();
  command.descriptors = {{1, options_.output_fd}, {2, 2}};
  command.new_session = true;  // it gets one SIGTERM, and not also the terminal's SIGINT
  process_.emplace(command);
  await_readiness(*process_, fmt::format("http://{}:{}", host_to_dial(host_), port_), function.readiness_path,
                  Deadline{function.start_timeout, stop});

  marker_ = project.runs_directory() / std::to_string(port_);
  make_private_directories(marker_);
  write_file(marker_ / host_file, host_to_dial(host_));
  proof_of_life_ = FileLock::try_acquire(marker_ / host_file);
}

ExitStatus LocalRun::wait(const std::stop_token& stop) {
  const auto status = process_->wait(Deadline{stop}).value();
  end();
  return status;
}

void LocalRun::end() {
  std::error_code ignored;
  remove_all(std::exchange(marker_, {}), ignored);
  proof_of_life_.reset();
  if (process_) process_->terminate(5s);
  process_.reset();
}

void LocalRun::choose_address() {
  const auto& wanted = options_.address;
  if (wanted.empty()) {
    port_ = net::reserve_port(usual_port).number;
    return;
  }
  const auto colon = wanted.ends_with(']') ? std::string::npos : wanted.rfind(':');
  if (colon != 0) host_ = to_lower(wanted.substr(0, colon));
  if (host_ == "localhost") host_ = "127.0.0.1";
  const auto port =
      colon == std::string::npos ? usual_port : parse_integer(wanted.substr(colon + 1)).value_or(-1);
  if (port < 0 || port > UINT16_MAX || !net::IpAddress::parse(host_) ||
      contains(host_, ":") != host_.starts_with('[')) {
    throw Error{fmt::format("\"{}\" is not an address", wanted),
                "write it like 127.0.0.1:8080 or [::1]:8080"};
  }
  port_ = port == 0 ? net::reserve_port().number : static_cast<int>(port);
  if (is_listening(host_to_dial(host_), port_, Deadline{})) {
    throw Error{address() + " is in use", hint_for(Cause::address_in_use)};
  }
}

/// No event tells when a server is ready, so it is asked.
void await_readiness(Child& process, const std::string& origin, const std::string& path,
                     const Deadline& deadline) {
  const auto url = origin + (path.starts_with('/') ? "" : "/") + path;
  net::HttpClient http;
  std::string answer = "no answer";
  const auto is_ready = [&] {
    if (const auto status = process.wait(deadline.at_most(0s))) {
      throw Error{fmt::format("the function {} before it was ready", status->describe())};
    }
    try {
      const auto status = http.send({.url = url}, deadline.at_most(1s)).status;
      answer = fmt::format("status {}", status);
      return status < 400;
    } catch (const Error&) {
      return false;  // it does not listen yet
    }
  };
  if (poll_until({2ms, 20ms}, deadline, is_ready)) return;
  throw TimedOut{fmt::format("the function is not ready after {}: {} gives {}",
                             format_duration(deadline.timeout()), url, answer),
                 "allow more time with run.startTimeout in func.yaml"};
}

std::optional<std::string> find_local_run(const Project& project, const Deadline& deadline) {
  for (const auto& marker : list_directory(project.runs_directory())) {
    const auto port = static_cast<int>(parse_integer(marker.filename().string()).value_or(0));
    // After a run was killed, another program may have its port. func leaves no file to tell that by.
    const bool is_ours = path_exists(marker / host_file);
    if (is_ours && !FileLock::is_held(marker / host_file)) continue;
    const auto host = is_ours ? read_file(marker / host_file) : "127.0.0.1";
    if (port > 0 && is_listening(host, port, deadline)) return fmt::format("http://{}:{}", host, port);
  }
  return std::nullopt;
}

}  // namespace slipway::function
