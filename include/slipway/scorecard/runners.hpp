#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>

#include "slipway/kube/connection.hpp"
#include "slipway/scorecard/scorecard.hpp"

namespace slipway::scorecard {

/// Whether this is one of the six tests of the stock image, which is any whose repository ends in
/// "/scorecard-test".
bool is_built_in(const Test& test);

/// Runs the built-in tests in this process. Any other test fails, and says why.
std::shared_ptr<TestRunner> make_local_runner();

struct PodOptions {
  /// Empty means the connection's.
  std::string namespace_name;
  std::string service_account = "default";
  /// Make pods that the "restricted" pod security level admits.
  bool restricted = false;
  /// Leave the pods and the ConfigMap in the cluster.
  bool keep = false;
  /// Where the files that tests store are gathered.
  std::filesystem::path output_directory = "test-output";
  /// By default operator-sdk's, or on a node of Slipway's the one that it packs from `program`.
  std::string untar_image;
  std::string storage_image;
  /// The `slipway` program. By default `SLIPWAY_PROGRAM`, else the installed one, else that on `PATH`.
  std::filesystem::path program;
  Progress progress;
};

/// Runs each test in a pod. It asks `cluster` for a connection only when a test runs. It serves one run at a
/// time.
std::shared_ptr<TestRunner> make_pod_runner(std::shared_ptr<const kube::Connectable> cluster,
                                            PodOptions options = {});

/// Runs the built-in tests in this process, and gives the others to `others`.
std::shared_ptr<TestRunner> make_auto_runner(std::shared_ptr<TestRunner> others);

/// For unit tests of code that runs a scorecard: it runs nothing, and remembers what it was asked.
/// Thread-safe.
class FakeRunner : public TestRunner {
 public:
  /// It may throw, as a real runner may.
  using Answer = std::function<std::vector<Result>(const Test&, const Deadline&)>;

  /// By default every test passes.
  explicit FakeRunner(Answer answer = {}) : answer_{std::move(answer)} {}

  std::vector<Result> run(const Test& test, const Bundle& bundle, const Deadline& deadline) override;
  void clean_up() override;

  /// In the order in which they began.
  std::vector<Test> tests_run() const;
  bool cleaned_up() const;

 private:
  Answer answer_;
  mutable std::mutex mutex_;
  std::vector<Test> tests_run_;
  bool cleaned_up_ = false;
};

}  // namespace slipway::scorecard
