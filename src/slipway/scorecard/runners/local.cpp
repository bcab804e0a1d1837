#include <fmt/core.h>

#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/scorecard/checks/built_in.hpp"
#include "slipway/scorecard/runners.hpp"

namespace slipway::scorecard {
namespace {

class LocalRunner : public TestRunner {
 public:
  explicit LocalRunner(std::shared_ptr<TestRunner> others) : others_{std::move(others)} {}

  std::vector<Result> run(const Test& test, const Bundle& bundle, const Deadline& deadline) override {
    if (is_built_in(test)) return {tests_of(bundle)->run(test.entrypoint.at(1))};
    if (others_) return others_->run(test, bundle, deadline);
    throw Error{fmt::format("{} in {} is a custom test, and only the built-in ones run without a cluster",
                            test.title(), test.image),
                hint_for(Cause::test_needs_pod)};
  }

  void clean_up() override {
    loaded_.clear();
    if (others_) others_->clean_up();
  }

 private:
  std::shared_ptr<const BuiltInTests> tests_of(const Bundle& bundle) {
    const std::scoped_lock lock{mutex_};
    auto& tests = loaded_[bundle.directory()];
    if (!tests) tests = std::make_shared<BuiltInTests>(bundle);
    return tests;
  }

  std::shared_ptr<TestRunner> others_;
  std::mutex mutex_;
  std::map<Path, std::shared_ptr<const BuiltInTests>> loaded_;
};

}  // namespace

bool is_built_in(const Test& test) {
  auto repository = cut(test.image, "@").before;
  if (const auto end = repository.find_last_of(":/");
      end != std::string_view::npos && repository[end] == ':') {
    repository = repository.substr(0, end);
  }
  return Path{repository}.filename() == stock_program && test.entrypoint.size() >= 2 &&
         Path{test.entrypoint[0]}.filename() == stock_program;
}

std::shared_ptr<TestRunner> make_local_runner() {
  return std::make_shared<LocalRunner>(nullptr);
}

std::shared_ptr<TestRunner> make_auto_runner(std::shared_ptr<TestRunner> others) {
  return std::make_shared<LocalRunner>(std::move(others));
}

}  // namespace slipway::scorecard
