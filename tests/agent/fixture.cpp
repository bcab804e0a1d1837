#include "agent/fixture.hpp"

#include <fmt/core.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/named_cluster.hpp"
#include "slipway/kube/kubeconfig.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/net/http/url.hpp"
#include "slipway/net/socket/sockets.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

const cluster::NamedCluster& real_kcp() {
  static const auto kcp = [] {
    const auto tokens = state_directory() / "tokens.csv";
    write_file(tokens,
               "admin,admin,1,system:kcp:admin\nmaster,master,2,system:masters\nalice,alice,3\n"
               "slipway-agent,slipway-agent,4\nnobody,nobody,5\n");
    return cluster::NamedCluster::create("kcp", {.kcp = true,
                                                 .apiserver_args = {"--token-auth-file=" + tokens.string()},
                                                 .start = {.timeout = 4min}});
  }();
  return kcp;
}

std::string deployed(const Path& file) {
  return "---\n" + read_file(source_directory() / "deploy/agent" / file);
}

constexpr auto use_of_types = R"(---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: use-types}
rules:
  - {nonResourceURLs: [/], verbs: [access]}
  - {apiGroups: [tenancy.kcp.io], resources: [workspacetypes], verbs: [use]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: use-types}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: use-types}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: alice}]
)";

Words agent_words(Words arguments, int port) {
  const auto address = fmt::format("127.0.0.1:{}", port);
  arguments.insert(arguments.begin(), {"agent", "--metrics-address", address, "--health-address=" + address});
  return arguments;
}

}  // namespace

std::string template_yaml(const std::string& name, const std::string& text) {
  return fmt::format(
      "---\napiVersion: initialization.kcp.io/v1alpha1\nkind: InitTemplate\n"
      "metadata: {{name: {}}}\nspec: {{template: {}}}\n",
      name, to_json(Json(text)));
}

std::string target_yaml(const std::string& name, const std::string& type, const Words& templates,
                        const std::string& labels) {
  Words sources;
  for (const auto& each : templates) sources.push_back("{template: {name: " + each + "}}");
  return fmt::format(
      "---\napiVersion: initialization.kcp.io/v1alpha1\nkind: InitTarget\n"
      "metadata: {{name: {}, labels: {}}}\nspec: {{sources: [{}], {}}}\n",
      name, labels, join(sources, ", "), type.empty() ? "" : "workspaceTypeRef: " + type);
}

std::string admin_binding_yaml(const std::string& user) {
  return fmt::format(R"(---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{name: "{1}"}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}}
subjects: [{{apiGroup: rbac.authorization.k8s.io, kind: User, name: "{0}"}}]
)",
                     user, user.substr(user.rfind(':') + 1));
}

std::string welcome_yaml(const std::string& data) {
  return config_map_yaml("info", data, "namespace: welcome") + namespace_yaml("welcome");
}

Agent::Agent(Words arguments, int port)
    : Background{slipway_command(agent_words(std::move(arguments), port))}, port_{port} {}

int Agent::free_port() {
  return net::reserve_port(0).number;
}

std::string Agent::fetch(const std::string& path) const try {
  const auto response =
      net::HttpClient{{}}.send({.url = fmt::format("http://127.0.0.1:{}{}", port_, path)}, Deadline{2min});
  return fmt::format("{} {}", response.status, response.body);
} catch (const Error& error) {
  return error.message();
}

std::string Agent::metric(const std::string& name) const {
  return std::string{cut(cut(fetch("/metrics"), "\nslipway_agent_" + name + " ").after, "\n").before};
}

KcpTest::KcpTest(Backend backend) {
  if (backend == Backend::stand_in || !env("KCP_BINARY")) stand_in = std::make_unique<KcpStandIn>();
  base_ = stand_in ? stand_in->connection() : real_kcp().connection();
  base_ = {.server = net::Url::parse(base_.server).origin(), .ca_pem = base_.ca_pem};

  add_home(config, "config");
  add_home(types, "types");
  add_home(tenants, "tenants");
  apply(types, deployed("type-workspace/rbac.yaml") + use_of_types);
  apply(tenants, admin_binding_yaml("alice") + admin_binding_yaml("master"));
  tenant = add_type("tenant");
  apply(config, deployed("crds/inittargets.yaml") + deployed("crds/inittemplates.yaml") +
                    deployed("config-workspace/rbac.yaml"));
  scratch.write("kubeconfig", kube::format_kubeconfig(connection("slipway-agent", "/clusters/root"), "kcp"));
}

void KcpTest::add_home(std::string& path, const std::string& name) {
  const auto unique = name + "-" + random_hex(6);
  create_workspace("root", unique, R"({"type": {"path": "root", "name": "universal"}})", "admin");
  path = "root:" + unique;
  if (!eventually([&] {
        return text_at(get("root", "/apis/tenancy.kcp.io/v1alpha1/workspaces/" + unique),
                       {"status", "phase"}) == "Ready";
      })) {
    throw Error{path + " is not ready"};
  }
}

kube::Connection KcpTest::connection(const std::string& user, const std::string& path) const {
  return {.server = base_.server + path, .ca_pem = base_.ca_pem, .token = user};
}

net::Response KcpTest::send(const std::string& user, const kube::Call& call) {
  std::unique_lock lock{mutex_};
  auto& client = clients_.try_emplace(user, connection(user, "")).first->second;
  lock.unlock();
  return client.send(call, deadline);
}

Json KcpTest::get(const std::string& workspace, const std::string& path) {
  const auto response = send("admin", {.path = "/clusters/" + workspace + path});
  return response.status == 404 ? Json{} : kube::body_of(response);
}

void KcpTest::apply(const std::string& workspace, const std::string& yaml) {
  apply::apply_yaml(kube::Endpoint{connection("admin", "/clusters/" + workspace)}, yaml);
}

void KcpTest::remove(const std::string& workspace, const std::string& yaml) {
  apply::delete_yaml(kube::Endpoint{connection("admin", "/clusters/" + workspace)}, yaml);
}

std::string KcpTest::add_type(const std::string& name, const std::string& more) {
  apply(types,
        fmt::format("{{apiVersion: tenancy.kcp.io/v1alpha1, kind: WorkspaceType, metadata: {{name: {}}}, "
                    "spec: {{initializer: true, {}}}}}",
                    name, more));
  Json type;
  EXPECT_TRUE(eventually([&] {
    type = get(types, "/apis/tenancy.kcp.io/v1alpha1/workspacetypes/" + name);
    return !items_at(type, {"status", "virtualWorkspaces"}).empty();
  }));
  return text_at(type, {"metadata", "annotations", "kcp.io/cluster"}) + ":" + name;
}

std::string KcpTest::type_ref(const std::string& name) const {
  return fmt::format(R"({{"path": "{}", "name": "{}"}})", types, name);
}

void KcpTest::configure(const std::string& text) {
  apply(config, template_yaml("main", text) + target_yaml("main", type_ref(), {"main"}));
}

Json KcpTest::create_workspace(const std::string& parent, const std::string& name, const std::string& spec,
                               const std::string& user) {
  const auto path = "/apis/tenancy.kcp.io/v1alpha1/workspaces";
  const auto body = fmt::format(R"({{"apiVersion": "tenancy.kcp.io/v1alpha1", "kind": "Workspace",
                                     "metadata": {{"name": "{}"}}, "spec": {}}})",
                                name, spec);
  net::Response response;
  // kcp takes a moment to learn of new types and rights.
  eventually([&] {
    response = send(user, {.method = "POST", .path = "/clusters/" + parent + path, .body = body});
    return response.status != 403;
  });
  auto workspace = kube::body_of(response);
  eventually([&] {
    workspace = get(parent, fmt::format("{}/{}", path, name));
    return is_one_of(text_at(workspace, {"status", "phase"}), {"Initializing", "Ready"});
  });
  return workspace;
}

std::string KcpTest::add_workspace(const std::string& name, const std::string& type,
                                   const std::string& user) {
  return text_at(create_workspace(tenants, name, "{\"type\": " + type_ref(type) + "}", user),
                 {"spec", "cluster"});
}

Json KcpTest::logical_cluster(const std::string& name) {
  return get(path_of(name), fmt::format("{}/cluster", logical_clusters));
}

Words KcpTest::initializers_of(const std::string& name) {
  return strings_at(logical_cluster(name), {"status", "initializers"});
}

bool KcpTest::becomes_ready(const std::string& name) {
  return eventually([&] { return text_at(logical_cluster(name), {"status", "phase"}) == "Ready"; });
}

bool KcpTest::is_held_back(const std::string& name, const std::string& text) {
  std::string conditions;
  const bool is_said = eventually([&] {
    const auto object = logical_cluster(name);
    conditions.clear();
    for (const auto& each : items_at(object, {"status", "conditions"})) {
      conditions += text_at(each, {"message"}) + "\n";
    }
    return contains(conditions, text);
  });
  EXPECT_THAT(conditions, HasSubstr(text));
  return is_said && !initializers_of(name).empty();
}

StringMap KcpTest::data_of(const std::string& name, const std::string& config_map) {
  return string_map_at(get(path_of(name), "/api/v1/namespaces/welcome/configmaps/" + config_map), {"data"});
}

Words KcpTest::flags(const Words& more) const {
  Words words{"--kubeconfig", scratch / "kubeconfig", "--config-workspace=" + config};
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

void KcpTest::restart_kcp() {
  if (stand_in) return stand_in->restart();
  real_kcp().stop();
  real_kcp().start({.timeout = 4min});
  clients_.clear();
}

}  // namespace slipway::test
