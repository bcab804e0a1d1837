#include "function/deploy/fixture.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>

#include <future>
#include <set>

#include "function/deploy/knative_stand_in.hpp"
#include "slipway/apply/apply.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/system_error.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/kubeconfig.hpp"
#include "slipway/kube/object.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

constexpr auto probe_source = R"(package function

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"
)

func init() {
	if os.Getenv("CRASH") != "" {
		fmt.Println("the kettle is empty")
		os.Exit(3)
	}
}

func Handle(w http.ResponseWriter, r *http.Request) {
	fmt.Println("asked for", r.URL.Path)
	if id := r.Header.Get("Ce-Id"); id != "" {
		fmt.Printf("got event <%s>\n", id)
		return
	}
	switch r.URL.Path {
	case "/die":
		fmt.Println("the kettle has burst")
		os.Exit(4)
	case "/request/a b":
		fmt.Fprintln(w, r.Method, r.URL.RawQuery, r.Header.Get("X-Note"), r.Header.Values("Content-Type"))
	case "/env":
		fmt.Fprintln(w, strings.Join(os.Environ(), "\n"))
	case "/file", "/directory/":
		http.ServeFile(w, r, r.URL.Query().Get("path"))
	case "/slow":
		time.Sleep(50 * time.Millisecond)
		fmt.Fprintln(w, "version", os.Getenv("VERSION"))
	default:
		io.Copy(w, r.Body)
	}
}
)";

/// Opened before any test leaves them.
const Fd host_mounts = open_file("/proc/self/ns/mnt", O_RDONLY);
const Fd host_network = open_file("/proc/self/ns/net", O_RDONLY);

std::optional<KnativeStandIn> knative;
std::set<std::string> enabled_peers;

class Shutdown : public testing::Environment {
  void TearDown() override { knative.reset(); }
};
const auto* const shutdown = testing::AddGlobalTestEnvironment(new Shutdown);

net::Response send(const kube::Call& call) {
  static kube::Client client{kube::Kubeconfig{}.connection()};
  return client.send(call, Deadline{1min});
}

}  // namespace

void FunctionTest::SetUp() {
  if (cluster::NamedCluster::list().empty()) {
    HostTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    succeeding(slipway({"cluster", "create", "test", "--node"}));
  }
  setenv("KUBECONFIG", cluster::NamedCluster::open("test").kubeconfig().c_str(), 1);
  space = make_namespace();
}

void FunctionTest::TearDown() {
  for (const auto& name : namespaces_) {
    if (HasFailure()) fmt::print("{}", run({component("kubectl"), "get", "pods,events", "-n", name}).out);
    send({.method = "DELETE", .path = kube::builtin::namespaces().path({}, name)});
  }
}

std::string FunctionTest::make_namespace() {
  const auto& name = namespaces_.emplace_back("test-" + random_hex(6));
  apply::apply_yaml(kube::Kubeconfig{},
                    fmt::format("{{apiVersion: v1, kind: Namespace, metadata: {{name: {}, labels: "
                                "{{pod-security.kubernetes.io/enforce: restricted}}}}}}",
                                name));
  return name;
}

void FunctionTest::need_eventing(const Words& brokers) const {
  if (get("/apis/eventing.knative.dev/v1").is_null()) install_eventing(kube::Kubeconfig{});
  for (const auto& name : brokers) {
    apply::apply_yaml(
        kube::Kubeconfig{},
        fmt::format("{{apiVersion: eventing.knative.dev/v1, kind: Broker, metadata: {{name: {}}}}}", name),
        {.namespace_name = space, .wait = enabled_peers.contains("knative")});
  }
}

void FunctionTest::need_knative() {
  if (knative) return;
  with_the_hosts_network([] { component("traefik"); });
  knative.emplace("test");
}

void FunctionTest::need_real(const std::string& addon, const std::string& variable) {
  if (!enabled_peers.insert(addon).second) return;
  const Path directory = env(variable).value();
  with_the_hosts_network([] { component("traefik"); });
  for (const auto& program : list_directory(directory / "programs")) {
    succeeding(slipway({"image", "pack", program, "--cluster", "test", "--tag",
                        "peer.invalid/" + program.filename().string() + ":1"}));
  }
  for (const auto& archive : list_directory(directory / "images"))
    succeeding(slipway({"image", "load", archive, "--cluster", "test"}));
  succeeding(slipway(
      {"cluster", "addon", "enable", "test", addon, "-f", directory / "manifests", "--timeout", "4m"}));
}

Command FunctionTest::caller_of(const std::string& url) {
  return slipway_command({"cluster", "exec", "test", "--", "curl", "--no-buffer", "--silent", "--noproxy",
                          "*", "--max-time", "60", "--fail", "--write-out",
                          "%{onerror}dropped: %{errormsg}\n", url + "?[1-1000000]"});
}

void FunctionTest::with_the_hosts_network(const std::function<void()>& work) {
  std::async(std::launch::async, [&] {
    if (is_root() && (unshare(CLONE_FS) != 0 || setns(host_mounts.get(), CLONE_NEWNS) != 0 ||
                      setns(host_network.get(), CLONE_NEWNET) != 0)) {
      throw_system_error("cannot return to the host's network");
    }
    work();
  }).get();
}

const FunctionProject& FunctionTest::probe() {
  if (probe_) return *probe_;
  probe_.emplace("go");
  remove_tree(probe_->directory() / "function_test.go");
  probe_->write("function.go", probe_source);
  probe_->append("func.yaml", fmt::format("namespace: {}\n", space));
  static std::once_flag modules_fetched;
  std::call_once(modules_fetched, [&] {
    with_the_hosts_network([&] { succeeding(probe_->func({"build"}, {{"KUBECONFIG", "/dev/null"}})); });
  });
  return *probe_;
}

Json FunctionTest::get(const std::string& path) {
  const auto response = send({.path = path});
  return response.status == 404 ? Json{} : kube::body_of(response);
}

Json FunctionTest::object(const std::string& kind, const std::string& name) const {
  const Path path = kind;
  return get(fmt::format("/{}/namespaces/{}/{}/{}", path.parent_path().string(), space,
                         path.filename().string(), name));
}

std::vector<std::string> FunctionTest::names_of(const std::string& kind) const {
  const auto listing = object(kind, "");
  std::vector<std::string> names;
  for (const auto& item : items_at(listing, {"items"})) names.push_back(kube::name_of(item));
  return names;
}

void FunctionTest::apply(const std::string& yaml) const {
  apply::apply_yaml(kube::Kubeconfig{}, yaml, {.namespace_name = space});
}

std::string deployed_image(const FunctionProject& project) {
  return text_at(parse_json(succeeding(project.func({"describe", "-o", "json"}))), {"image"});
}

std::string answer_of(const FunctionProject& project, const std::string& path) {
  const auto url = succeeding(project.func({"describe", "-o", "url"}));
  return succeeding(project.func(
      {"invoke", "--request-type", "GET", "--data", "", "--target", std::string{trim(url)} + path}));
}

}  // namespace slipway::test
