// Real servers behind tests/proxy. The result is right or the error is clear, and a rerun converges.

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "faults/outcomes.hpp"
#include "slipway/kube/kubeconfig.hpp"
#include "slipway/oci/registry/pull.hpp"
#include "support/background.hpp"
#include "support/cluster_fixture.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"
#include "support/registry.hpp"

namespace slipway::test {
namespace {

class Proxy {
 public:
  Proxy(const std::string& fault, const std::string& upstream, const std::string& flag)
      : program_{{.arguments = {go_peer("proxy").value(), "-fault", fault, "-upstream", upstream, flag}}} {
    program_.says("\n");
  }

  std::string url() const { return std::string{cut(program_.output(), "\n").before}; }
  bool has_struck() const { return contains(program_.output(), "spoiled"); }
  std::size_t lines() const { return std::ranges::count(program_.output(), '\n'); }
  /// Whether it has passed a watch on since it had printed so many lines.
  bool has_passed_watch_after(std::size_t line) const {
    const auto output = program_.output();
    const auto all = split(output, '\n');
    return std::any_of(all.begin() + static_cast<std::ptrdiff_t>(std::min(line, all.size())), all.end(),
                       [](std::string_view each) { return each.starts_with("watching"); });
  }

 private:
  Background program_;
};

/// Nothing was lost that Slipway could not make up for.
bool is_harmless(const std::string& fault) {
  return is_one_of(fault, {"goaway", "throttle", "expire_watch"});
}

std::string timeout_for(const std::string& fault, Duration patience_with_stall = 2s) {
  return "--timeout=" + format_duration(fault == "stall" ? patience_with_stall : 2min);
}

class ApiFaults : public ClusterTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (!go_peer("proxy")) GTEST_SKIP() << "the proxy needs Go";
    auto connection = environment.connection();
    connection.server =
        proxy.emplace(GetParam(), connection.server, "-keys=" + environment.directory().string()).url();
    detour_ = scratch.write("kubeconfig", kube::format_kubeconfig(connection, "proxy"));
  }

  /// Returns the report, which is null if nothing was written.
  Json through_proxy(Words words, const std::string& input, Duration patience_with_stall = 2s) const {
    words.insert(words.end(), {"--kubeconfig", detour_, "-f", "-", "-o", "json",
                               timeout_for(GetParam(), patience_with_stall)});
    const auto outcome = slipway(words, input);
    auto report = parse_json_or_null(outcome.out);
    EXPECT_EQ(flag_at(report, {"ok"}), outcome.code == 0) << outcome.out;
    if (outcome.code != 0) {
      EXPECT_TRUE(fails_clearly(outcome));
      EXPECT_FALSE(is_harmless(GetParam())) << outcome.err;
    }
    return report;
  }

  /// Each ConfigMap that the test made, with its value.
  StringMap stored() {
    StringMap values;
    const auto list = get("/api/v1/namespaces/default/configmaps");
    for (const auto& each : items_at(list, {"items"}))
      values[kube::name_of(each)] = text_at(each, {"data", "v"});
    return values;
  }

  void expect_truthful(const Json& report, const StringMap& before, const std::string& wanted) {
    auto after = stored();
    if (report.is_null()) {
      EXPECT_EQ(after, before);
    }
    for (const auto& change : items_at(report, {"changes"})) {
      const auto name = text_at(change, {"name"});
      const auto action = text_at(change, {"action"});
      if (text_at(change, {"kind"}) != "ConfigMap" || action == "unknown") continue;
      const auto old = before.contains(name) ? before.at(name) : "";
      const auto expected = is_one_of(action, {"failed", "skipped"})             ? old
                            : is_one_of(action, {"deleted", "pruned", "absent"}) ? ""
                                                                                 : wanted;
      EXPECT_EQ(after[name], expected) << to_json(change);
    }
  }

  /// Waits for an object that becomes ready once the wait is watching it. Returns whether the wait succeeded.
  bool waits_until_ready(const std::string& yaml, const std::string& path, Duration patience_with_stall) {
    const auto set_ready = [&](const std::string& status) {
      patch(path, R"({"status": {"conditions": [{"type": "Ready", "status": ")" + status + R"("}]}})");
    };
    set_ready("False");
    std::atomic<bool> is_ready = false;
    const std::jthread controller{[&, before = proxy->lines()](const std::stop_token& stop) {
      eventually([&] { return stop.stop_requested() || proxy->has_passed_watch_after(before); });
      is_ready = !stop.stop_requested();
      if (is_ready) set_ready("True");
    }};
    const bool succeeded = flag_at(through_proxy({"wait"}, yaml, patience_with_stall), {"ok"});
    EXPECT_TRUE(is_ready || !succeeded) << "the wait ended before the object was ready";
    return succeeded;
  }

  std::optional<Proxy> proxy;

 private:
  std::string detour_;
};

TEST_P(ApiFaults, ReportsAreTrueAndARerunConverges) {
  const Words pruning{"apply", "--prune", "--applyset", "set"};
  const auto input_of = [](int count, const std::string& value) {
    auto yaml = crd_yaml("Widget") + instance_yaml("Widget", "w");
    for (int i = 0; i < count; ++i) yaml += config_map_yaml(fmt::format("c{}", i), "{v: " + value + "}");
    return yaml;
  };
  for (const auto& [count, value] : {std::pair{16, "first"}, {8, "second"}, {0, ""}}) {
    const auto input = count > 0 ? input_of(count, value) : input_of(8, "second");
    auto words = count > 0 ? pruning : Words{"delete"};
    // A try may end before its first write.
    for (int tries = 0; tries < (GetParam() == "stall" ? 2 : 6); ++tries) {
      const auto before = stored();
      const auto report = through_proxy(words, input);
      expect_truthful(report, before, value);
      if (flag_at(report, {"ok"})) break;
    }
    words.insert(words.end(), {"-f", "-"});
    succeeding(slipway(words, input));
    StringMap expected;
    for (int i = 0; i < count; ++i) expected[fmt::format("c{}", i)] = value;
    EXPECT_EQ(stored(), expected);
  }

  // A wait ends well only once the object is ready.
  const auto gadget = instance_yaml("Gadget", "g");
  const std::string path = "/apis/test.slipway.dev/v1/namespaces/default/gadgets/g";
  apply(crd_yaml("Gadget") + gadget);
  bool has_succeeded = false;
  for (int tries = 1; tries <= 20 && !has_succeeded; ++tries)
    has_succeeded = waits_until_ready(gadget, path, 1s * tries);
  EXPECT_TRUE(has_succeeded);
  EXPECT_TRUE(proxy->has_struck());
}

INSTANTIATE_TEST_SUITE_P(, ApiFaults,
                         testing::Values("drop_request", "drop_reply", "stall", "goaway", "throttle",
                                         "unavailable", "bad_gateway", "cut_reply", "expire_watch"),
                         [](const auto& each) { return each.param; });

class RegistryFaults : public testing::TestWithParam<std::string> {
 protected:
  /// Packs the test's files, on `base` if there is one.
  Outcome pack(const std::string& tag, const std::string& timeout, const std::string& base = {}) const {
    Words words{"image", "pack", component("busybox"), "--tag", tag, timeout};
    for (const auto* name : {"a", "b", "c"}) {
      words.insert(words.end(),
                   {"--add", scratch.write(name, name + base.substr(base.rfind('/') + 1)) + ":/"});
    }
    if (!base.empty()) words.insert(words.end(), {"--base", base});
    return slipway(words);
  }

  /// Opening a layer checks its digest.
  static std::string digest_if_whole(const std::string& tag) {
    const Deadline deadline{1min};
    const auto reference = oci::Reference::parse(tag);
    const auto digest = oci::find_digest(reference, deadline);
    if (!digest) return "none";
    for (const auto& layer : oci::pull(reference, oci::Platform::host(), {}, deadline).layers)
      layer.blob->open(deadline);
    return *digest;
  }

  Scratch scratch;
  Registry registry{{.http = "relativeurls: true"}};
  Registry other;
};

TEST_P(RegistryFaults, ATagIsWholeOrAbsentAndARerunConverges) {
  if (!go_peer("proxy")) GTEST_SKIP() << "the proxy needs Go";
  const Proxy proxy{GetParam(), "http://" + registry.host(), "-once"};
  const std::string detour{cut(proxy.url(), "//").after};
  const auto expect_converges = [&](const Outcome& first, const std::string& tag, const std::string& base) {
    const auto after_first = digest_if_whole(tag);
    const std::string right{trim(cut(succeeding(pack(tag, "--timeout=2m", base)), "@").after)};
    EXPECT_EQ(digest_if_whole(tag), right);
    EXPECT_TRUE(after_first == right || (after_first == "none" && first.code != 0)) << after_first;
    if (first.code != 0) {
      EXPECT_TRUE(fails_clearly(first));
      EXPECT_EQ(GetParam(), "stall") << "one fault among several exchanges is tried again: " << first.err;
    }
  };
  expect_converges(pack(detour + "/pushed:1", timeout_for(GetParam(), 10s)), registry.host() + "/pushed:1",
                   {});
  const auto built = other.host() + "/built:1";
  expect_converges(pack(built, timeout_for(GetParam()), detour + "/pushed:1"), built,
                   registry.host() + "/pushed:1");
  EXPECT_TRUE(proxy.has_struck());
}

INSTANTIATE_TEST_SUITE_P(, RegistryFaults,
                         testing::Values("drop_request", "drop_reply", "stall", "throttle", "unavailable",
                                         "bad_gateway", "cut_reply"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace slipway::test
