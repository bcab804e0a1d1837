#include "slipway/kube/kubeconfig.hpp"

#include <fmt/core.h>

#include <deque>
#include <optional>

#include "slipway/base/environment.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/config/kubeconfig_entries.hpp"

namespace slipway::kube {
namespace {

using document::error_at;
using document::Node;

/// Several files as one: the first to define a name supplies the whole entry.
class MergedFiles {
 public:
  void add(const Path& path) {
    document::read_documents(read_file(path), path, {}, [&](const Node& root) {
      if (!root.value().is_object()) {
        throw error_at(root.location(),
                       fmt::format("a kubeconfig is a mapping, not {}", describe_type(root.value())));
      }
      files_.emplace_back(document::Document{root}, absolute(path).parent_path());
    });
  }

  std::string current_context() const {
    for (const auto& [document, directory] : files_) {
      if (auto name = text_of(document.root(), "current-context"); !name.empty()) return name;
    }
    return {};
  }

  Connection connection_for(const std::string& context_name) const {
    const auto context = entry("context", context_name, nullptr).node;
    const auto cluster = entry("cluster", text_of(context, "cluster"), &context);
    Connection connection{.cluster_name = text_of(context, "cluster")};
    read_cluster_entry(cluster.node, cluster.directory, connection);
    if (const auto user_name = text_of(context, "user"); !user_name.empty()) {
      const auto user = entry("user", user_name, &context);
      read_user_entry(user.node, user.directory, connection);
    }
    if (connection.exec) connection.exec->cluster_config = exec_config_of(cluster.node);
    if (auto name = text_of(context, "namespace"); !name.empty()) {
      connection.default_namespace = std::move(name);
    }
    return connection;
  }

  std::vector<std::string> names_of(const std::string& kind) const {
    std::vector<std::string> names;
    for (const auto& [document, directory] : files_) {
      for (const auto& item : document.root()[kind + "s"].elements()) names.push_back(text_of(item, "name"));
    }
    return names;
  }

 private:
  struct Entry {
    Node node;
    Path directory;
  };

  Entry entry(const std::string& kind, const std::string& name, const Node* named_by) const {
    for (const auto& [document, directory] : files_) {
      for (const auto& item : document.root()[kind + "s"].elements()) {
        if (text_of(item, "name") == name) return {item[kind], directory};
      }
    }
    const auto message = fmt::format("the kubeconfig has no {} named \"{}\"", kind, name);
    const auto names = names_of(kind);
    const auto hint = names.empty() ? "" : "it has: " + join(names, ", ");
    if (named_by == nullptr) throw Error{message, hint};
    throw error_at((*named_by)[kind].location(), message, hint);
  }

  std::deque<std::pair<document::Document, Path>> files_;
};

std::vector<Path> files_to_read(const KubeconfigOptions& options) {
  if (!options.path.empty()) return {options.path};
  std::vector<Path> files;
  if (const auto list = env("KUBECONFIG")) {
    for (const auto entry : split(*list, ':')) files.emplace_back(entry);
  } else if (const auto home = env("HOME")) {
    files.push_back(Path{*home} / ".kube/config");
  }
  std::erase_if(files, [](const Path& file) { return !path_exists(file); });
  return files;
}

std::optional<Connection> in_cluster_connection(const Path& account) {
  const auto host = env("KUBERNETES_SERVICE_HOST");
  const auto port = env("KUBERNETES_SERVICE_PORT");
  if (!host || !port || !path_exists(account / "token")) return std::nullopt;

  Connection connection{
      .server = fmt::format("https://{}:{}", contains(*host, ":") ? "[" + *host + "]" : *host, *port),
      .token_file = account / "token"};
  if (path_exists(account / "ca.crt")) connection.ca_pem = read_file(account / "ca.crt");
  if (const auto name = env("POD_NAMESPACE")) {
    connection.default_namespace = *name;
  } else if (path_exists(account / "namespace")) {
    connection.default_namespace = trim(read_file(account / "namespace"));
  }
  return connection;
}

}  // namespace

Connection Kubeconfig::connection() const {
  MergedFiles files;
  for (const auto& path : files_to_read(options_)) files.add(path);
  const auto context = options_.context.empty() ? files.current_context() : options_.context;
  if (!context.empty()) return files.connection_for(context);

  if (const auto contexts = files.names_of("context"); !contexts.empty()) {
    throw Error{"the kubeconfig has no current-context",
                hint_for(Cause::no_current_context, join(contexts, ", "))};
  }
  if (!options_.path.empty()) throw Error{fmt::format("{} defines no context", options_.path.string())};
  if (auto connection = in_cluster_connection(options_.service_account_directory)) return *connection;
  throw Error{fmt::format("no cluster is configured in {}", env("KUBECONFIG").value_or("~/.kube/config")),
              hint_for(Cause::no_kubeconfig)};
}

}  // namespace slipway::kube
