#include "slipway/kube/config/exec_plugin.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/process/process.hpp"
#include "slipway/base/process/terminal.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/document/read/document.hpp"

namespace slipway::kube {
namespace {

JsonObject describe_cluster(const ExecPlugin& plugin, const Connection& connection) {
  JsonObject cluster;
  cluster["server"] = connection.server;
  if (!connection.ca_pem.empty()) cluster["certificate-authority-data"] = to_base64(connection.ca_pem);
  if (!connection.tls_server_name.empty()) cluster["tls-server-name"] = connection.tls_server_name;
  if (connection.insecure_skip_tls_verify) cluster["insecure-skip-tls-verify"] = true;
  if (!connection.proxy_url.empty()) cluster["proxy-url"] = connection.proxy_url;
  if (connection.disable_compression) cluster["disable-compression"] = true;
  if (!plugin.cluster_config.empty()) cluster["config"] = parse_json(plugin.cluster_config);
  return cluster;
}

Command command_for(const ExecPlugin& plugin, const Connection& connection) {
  const auto program = find_program(plugin.command);
  if (!program) throw Error{"it is not installed", std::string{trim(plugin.install_hint)}};
  const bool interactive = plugin.interaction != ExecPlugin::Interaction::never && isatty(STDIN_FILENO) == 1;
  if (plugin.interaction == ExecPlugin::Interaction::always && !interactive) {
    throw Error{"it must ask questions, and standard input is no terminal", "run this command in a terminal"};
  }

  Json request = JsonObject{{"apiVersion", plugin.api_version}, {"kind", "ExecCredential"}};
  set_at(request, {"spec", "interactive"}, interactive);
  if (plugin.provide_cluster_info) set_at(request, {"spec", "cluster"}, describe_cluster(plugin, connection));

  Command command{.arguments = plugin.arguments,
                  .environment = {plugin.environment.begin(), plugin.environment.end()},
                  .descriptors = {{STDERR_FILENO, STDERR_FILENO}}};
  command.arguments.insert(command.arguments.begin(), *program);
  command.environment["KUBERNETES_EXEC_INFO"] = to_json(request);
  if (interactive) command.descriptors[STDIN_FILENO] = STDIN_FILENO;
  return command;
}

IssuedCredentials read_reply(std::string output, const std::string& api_version) {
  const auto replies = document::read_values(std::move(output), "its output");
  if (replies.empty() || text_at(replies[0], {"kind"}) != "ExecCredential" ||
      text_at(replies[0], {"apiVersion"}) != api_version) {
    throw Error{fmt::format("it printed no ExecCredential of {}", api_version)};
  }
  const auto& status = value_at(replies[0], {"status"});
  IssuedCredentials issued{.token = text_at(status, {"token"}),
                           .certificate_pem = text_at(status, {"clientCertificateData"}),
                           .key_pem = text_at(status, {"clientKeyData"})};
  if (issued.certificate_pem.empty() != issued.key_pem.empty() ||
      (issued.token.empty() && issued.key_pem.empty())) {
    throw Error{"it gave neither a token nor a certificate with its key"};
  }
  if (const auto time = text_at(status, {"expirationTimestamp"}); !time.empty()) {
    issued.expiry = parse_timestamp(time);
  }
  return issued;
}

}  // namespace

IssuedCredentials run_exec_plugin(const ExecPlugin& plugin, const Connection& connection,
                                  const Deadline& deadline) {
  const TerminalLoan loan;
  try {
    auto captured = capture(command_for(plugin, connection), deadline, 16 * mebibyte);
    if (!captured.status.ok()) throw Error{"it " + captured.status.describe(), "log in to the cluster again"};
    return read_reply(std::move(captured.output), plugin.api_version);
  } catch (Error& error) {
    error.add_context(fmt::format("cannot get credentials from {}", plugin.command));
    throw;
  }
}

}  // namespace slipway::kube
