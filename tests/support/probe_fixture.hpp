#pragma once

#include <fmt/core.h>

#include "slipway/base/text/text.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"

namespace slipway::test {

/// A test whose pods run tests/programs/probe.cpp, which answers with the client's address.
class ProbeTest : public NodeTest {
 protected:
  void SetUp() override { HostTest::SetUp(); }

  void create_with_probe(const Words& flags) {
    create(flags);
    succeeding(slipway({"image", "pack", program(), "--tag", "probe:1", "--cluster", "test"}));
  }

  static Path program() { return slipway_program().parent_path() / "tests/probe"; }

  /// It serves the ports 80 to 82. `metadata` and `ports` are in flow style.
  static std::string server_yaml(const std::string& metadata, const std::string& node,
                                 const std::string& ports = "[]") {
    return fmt::format(R"(---
{{apiVersion: v1, kind: Pod, metadata: {}, spec: {{nodeName: {}, terminationGracePeriodSeconds: 0, containers: [{{name: main, image: 'probe:1',
  args: [serve, '80', '81', '82'], ports: {}}}]}}}}
)",
                       metadata, node, ports);
  }

  static std::vector<std::string> answers_to(const kube::Pod& client, Words targets) {
    targets.insert(targets.begin(), {"/probe", "try"});
    const auto output = client.exec(targets, {.timeout = 2min}).output;
    const auto lines = split(trim(output), '\n');
    return {lines.begin(), lines.end()};
  }

  /// The first answer that `attempt` gets, or "-".
  static std::string first_answer(const std::function<std::string()>& attempt) {
    std::string answer;
    eventually([&] { return (answer = trim(attempt())) != "-"; });
    return answer;
  }

  // `target` is like "tcp 10.244.0.1 80".
  static std::string from_pod(const std::string& pod, const std::string& target) {
    return first_answer([&] { return answers_to({named(), pod}, {target + " 1000"}).at(0); });
  }
  static std::string from_host(const std::string& target) {
    return first_answer([&] { return run({program(), "try", target + " 1000"}).out; });
  }
  static std::string from_hub(const std::string& target) {
    return first_answer(
        [&] { return slipway({"cluster", "exec", "test", "--", program(), "try", target + " 1000"}).out; });
  }
};

}  // namespace slipway::test
