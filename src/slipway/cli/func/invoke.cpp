#include "slipway/function/invoke/invoke.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/cli/func/command.hpp"
#include "slipway/function/deploy/pod_state.hpp"
#include "slipway/function/deploy/route.hpp"
#include "slipway/function/invoke/local_run.hpp"
#include "slipway/net/http/url.hpp"

namespace slipway::cli {
namespace {

/// What the user has encoded already stays so.
std::string as_request_target(std::string_view path) {
  std::string target;
  for (const char c : path)
    target += contains("/?&=%+:@,;", {&c, 1}) ? std::string(1, c) : net::percent_encode({&c, 1});
  return target;
}

class InvokeCommand : public FuncCommand {
  void declare_flags() override {
    const auto take_method = [this](const std::string& text) {
      if (!consists_of(to_lower(text), "abcdefghijklmnopqrstuvwxyz-"))
        throw Error{fmt::format("\"{}\" is not a method", text)};
      message_.method = text;
      std::ranges::transform(text, message_.method.begin(),
                             [](char c) { return static_cast<char>(std::toupper(c)); });
    };
    const auto take_header = [this](const std::string& text) {
      const auto [name, value, has_both] = cut(text, ":");
      if (!has_both || !consists_of(to_lower(name), "abcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^_`|~") ||
          value.find_first_of("\r\n") != std::string_view::npos) {
        throw Error{fmt::format("\"{}\" is not a header", text), "write it like 'Name: value'"};
      }
      message_.headers.emplace_back(name, trim(value));
    };
    const auto take_extension = [this](const std::string& text) {
      const auto [name, value] = parse_assignment(text);
      message_.extensions[name] = value;
    };
    flags().command().optional_arguments(
        "NAME", words_, "A deployed function in place of the project's, and a path such as /orders?id=1");
    flags().command().usage("[NAME] [/PATH]");
    flags().option("-t,--target", "local|remote|URL", target_,
                   "By default a local run if there is one, else the cluster");
    flags().choice("-f,--format", {"http", "cloudevent", "cloudevents"}, format_,
                   "By default as func.yaml says");
    flags().option("-X,--request-type", "METHOD", take_method, "The method (default POST)");
    flags().command().option("-H,--header", "'NAME: VALUE'", take_header, "Another header; repeatable");
    flags().option("--data", "TEXT", message_.data, "What to send (default " + message_.data + ")");
    flags().option("--file", "FILE|-", file_, "Send this file's bytes instead");
    flags().option("--content-type", "TYPE", message_.content_type, "Of the data (default application/json)");
    flags().option("--id", "TEXT", message_.id, "The event's ID (default: a new UUID)");
    flags().option("--source", "TEXT", message_.source, "The event's source (default /boson/fn)");
    flags().option("--type", "TEXT", message_.type, "The event's type (default boson.fn)");
    flags().option("-e,--extension", "KEY=VALUE", take_extension,
                   "Another attribute of the event; repeatable");
    flags().flag("-i,--insecure", message_.insecure, "Accept any certificate");
    add_timeout_flag(flags().command(), timeout_, "the answer");
    add_path_flag();
    add_namespace_flag("Where the function is");
    flags().command().example("slipway func invoke orders /items/7 -X DELETE -H 'Authorization: Bearer t'");
  }

  void carry_out() override {
    if (!file_.empty() && flags().was_given("--data")) {
      throw UsageError{"--data and --file do not go together"};
    }
    if (!words_.empty() && words_.back().starts_with('/')) {
      path_ = words_.back();
      words_.pop_back();
    }
    name_ = at_most_one(words_);
    auto project = find_project();
    const bool is_meant = project && (name_.empty() || name_ == project->function().name);
    const auto function = is_meant ? project->function() : function::Function{};
    if (!name_.empty()) project.reset();
    message_.is_event = format_.empty() ? function.takes_events() : format_ != "http";
    if (!function.invoke.empty() && message_.is_event != function.takes_events()) {
      progress().warning(
          fmt::format("sending {}, though func.yaml says invoke: {}", format_, function.invoke));
    }
    if (!message_.is_event && !message_.extensions.empty()) {
      throw UsageError{"only an event has extensions", "add --format cloudevent"};
    }
    if (!file_.empty()) {
      message_.data = read_file(file_ == "-" ? "/dev/stdin" : file_, 256 * mebibyte, Deadline{stop()});
    }

    const auto reply = send(project, Deadline{timeout_, stop()});
    require_success(reply);
    if (verbose) {
      for (const auto& [name, value] : reply.headers) console().tell(fmt::format("{}: {}", name, value));
    }
    const auto text =
        (message_.is_event ? function::describe_event(reply) : std::nullopt).value_or(reply.body);
    if (isatty(STDOUT_FILENO) == 0) return console().print_verbatim(text);
    console().print(text.empty() || text.ends_with('\n') ? text : text + "\n");
  }

  /// With a name or a URL, the func.yaml that happens to be here may be another function's, and may be
  /// invalid.
  std::optional<function::Project> find_project() const try {
    return open_project();
  } catch (const Error& error) {
    if (flags().was_given("--path") || (name_.empty() && !net::is_http_url(target_))) throw;
    if (path_exists(Path{directory} / "func.yaml"))
      progress().warning("going without func.yaml: " + error.message());
    return std::nullopt;
  }

  static void require_success(const net::Response& reply) {
    if (reply.status < 300) return;
    if (const auto location = reply.header("location"); !location.empty()) {
      throw Error{
          fmt::format("the function answered with status {}, and redirects to {}", reply.status, location),
          "to go there, name it with --target"};
    }
    throw Error{fmt::format("the function answered with status {}{}{}", reply.status,
                            trim(reply.body).empty() ? "" : ":\n", quote_last_lines(reply.body, 50))};
  }

  net::Response send(const std::optional<function::Project>& project, const Deadline& deadline) {
    if (net::is_http_url(target_)) {
      if (!name_.empty()) throw UsageError{"a function is chosen by its name or by --target, not by both"};
      return send_to(target_, deadline);
    }
    const auto where = to_lower(target_);
    if (!is_one_of(where, {"", "local", "remote"})) {
      throw UsageError{fmt::format("--target: \"{}\" is none of local, remote and a URL", target_)};
    }
    if (where == "local" && !project)
      throw UsageError{"a local run is found by its project", "use --path in place of the name"};
    if (where == "local" || (where.empty() && project && !target.is_chosen())) {
      if (const auto url = function::find_local_run(*project, deadline)) return send_to(*url, deadline);
      if (where == "local") {
        throw Error{"the function is not running on this machine", "start it with: slipway func run"};
      }
    }
    const auto deployed = client().describe(find_function(name_), deadline);
    if (deployed.url.empty())
      throw Error{deployed.ref.name + " has no address yet", "see: slipway func describe"};
    try {
      auto reply = send_to_cluster(deployed, deadline);
      if (reply.status == 502) throw_if_crashed(deployed);  // a gateway's word for a broken connection
      return reply;
    } catch (const net::TransportError& error) {
      if (error.kind() != net::TransportError::Kind::unreachable) throw_if_crashed(deployed);
      throw;
    }
  }

  net::Response send_to_cluster(const function::Description& deployed, const Deadline& deadline) {
    const auto& [name, in] = deployed.ref;
    try {
      return send_to(deployed.url, deadline);
    } catch (const net::TransportError& error) {
      // Knative's routes often have a domain that no DNS knows. The request has not been sent.
      if (error.kind() != net::TransportError::Kind::unreachable || function::is_in_cluster(deployed.url))
        throw;
      progress().notice(fmt::format("going through the cluster, since {} cannot be reached", deployed.url));
      return send_to(fmt::format("http://{}.{}.svc.cluster.local", name, in), deadline);
    }
  }

  net::Response send_to(std::string url, const Deadline& deadline) {
    if (!path_.empty()) {
      if (contains(url, "?")) throw UsageError{"a path cannot follow the query of --target"};
      if (url.ends_with('/')) url.pop_back();
      url += as_request_target(path_);
    }
    progress().status("invoking " + net::redact_url(url));
    return function::invoke(url, message_, [this] { return client().cluster; }, deadline);
  }

  void throw_if_crashed(const function::Description& deployed) {
    progress().status("looking for a crash");
    if (const auto crash =
            function::explain_crash(client().cluster, deployed.ref, deployed.restarts, brief_deadline())) {
      throw Error{"the function died before it answered: " + *crash};
    }
  }

  std::vector<std::string> words_;
  std::string name_;
  std::string path_;
  function::Message message_;
  std::string target_;
  std::string format_;
  std::string file_;
  Duration timeout_ = std::chrono::minutes{1};
};

}  // namespace

void add_func_invoke_command(Subcommand func) {
  declare<InvokeCommand>(func.add("invoke", "Send the function a request or an event, and print its answer"));
}

}  // namespace slipway::cli
