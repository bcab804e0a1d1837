#pragma once

#include <gtest/gtest.h>

#include "slipway/apply/apply.hpp"
#include "slipway/testkit/cleaner.hpp"
#include "slipway/testkit/environment.hpp"
#include "slipway/testkit/matchers.hpp"

// GoogleTest fixtures. They are all in this header, so Slipway's libraries do not link GoogleTest. Derive
// from one of the last two, and give its constructor a `Builder`.
namespace slipway::testkit {

/// Writes diagnostics and names them, if the running test has failed: below `SLIPWAY_DIAGNOSTICS_DIR`, or
/// else GoogleTest's temporary directory.
inline void diagnose_if_failed(kube::Client& client, DiagnosticsOptions options = {}) try {
  if (!::testing::Test::HasFailure()) return;
  const auto& test = *::testing::UnitTest::GetInstance()->current_test_info();
  options.occasion = std::string{test.test_suite_name()} + "." + test.name();
  const auto directory = write_diagnostics(client, diagnostics_directory(::testing::TempDir()), options);
  ADD_FAILURE_AT(test.file(), test.line()) << "The cluster's diagnostics are in " << directory.string();
} catch (const Error& error) {
  ADD_FAILURE() << "cannot write diagnostics: " << error.message();
}

/// What both fixtures give a test.
class Fixture : public ::testing::Test {
  std::shared_ptr<Environment> environment_;

 public:
  ~Fixture() override {
    diagnose_if_failed(
        client, {.namespace_name = shared_ ? namespace_name : "", .addons = environment.known_addons()});
    try {
      cleaner.clean({}, Cleaner::Until::empty);
    } catch (const Error& error) {
      ADD_FAILURE() << error.message();
    }
  }

 protected:
  Fixture(std::shared_ptr<Environment> built, bool shared)
      : environment_{std::move(built)}, shared_{shared} {}

  /// Applies YAML, or an object, with the test's namespace as the default.
  apply::Report apply(const std::string& yaml, const apply::Options& options = {}) {
    return slipway::apply::apply_yaml(endpoint, yaml, options);
  }
  apply::Report apply_object(const Json& object, const apply::Options& options = {}) {
    return apply(to_json(object), options);
  }

  /// For `eventually`.
  LiveObject live(std::string api_version, std::string kind, std::string name,
                  std::string in_namespace = {}) {
    return {client, {std::move(api_version), std::move(kind), std::move(name), std::move(in_namespace)}};
  }

  Environment& environment = *environment_;
  /// It is run after the test.
  Cleaner cleaner{environment.client()};

 private:
  bool shared_;

  kube::Connection in_own_namespace() const {
    auto connection = environment.connection();
    connection.default_namespace = namespace_name;
    return connection;
  }

 protected:
  std::string namespace_name =
      shared_ ? cleaner.make_namespace() : environment.connection().default_namespace;
  /// These two have that as their default namespace.
  kube::Endpoint endpoint{in_own_namespace()};
  kube::Client client{endpoint.connection()};
};

/// A new cluster for each test. With a pool running, that takes a few hundredths of a second.
class ClusterPerTest : public Fixture {
 protected:
  explicit ClusterPerTest(const Builder& builder = {})
      : Fixture{std::make_shared<Environment>(builder.build()), false} {}
};

/// One cluster for a suite, built by its first test, and a new namespace for each test. A `TearDownTestSuite`
/// of your own must call this one.
class NamespacePerTest : public Fixture {
 public:
  static void TearDownTestSuite() { of_suite().reset(); }  // NOLINT(readability-identifier-naming)

 protected:
  explicit NamespacePerTest(const Builder& builder = {})
      : Fixture{of_suite() ? of_suite() : of_suite() = std::make_shared<Environment>(builder.build()), true} {
  }

 private:
  static std::shared_ptr<Environment>& of_suite() {
    static std::shared_ptr<Environment> shared;
    return shared;
  }
};

}  // namespace slipway::testkit
