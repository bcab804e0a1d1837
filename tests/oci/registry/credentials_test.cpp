#include "slipway/oci/registry/credentials.hpp"

#include <fmt/core.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/encoding.hpp"
#include "support/basics.hpp"

namespace slipway::test {
namespace {

class Credentials : public testing::Test {
 protected:
  static std::string found_for(const std::string& image) {
    const auto found = oci::find_credentials(oci::Reference::parse(image), Deadline{1min});
    return found ? fmt::format("{}|{}|{}", found->username, found->password, found->identity_token) : "none";
  }

  static std::string entry(const std::string& key, const std::string& pair) {
    return fmt::format(R"("{}": {{"auth": "{}"}})", key, to_base64(pair));
  }

  Scratch scratch;
  ScopedVariable docker{"DOCKER_CONFIG", scratch / "docker"};
  ScopedVariable runtime{"XDG_RUNTIME_DIR", scratch / "run"};
  ScopedVariable path{"PATH", scratch / "bin:" + search_path()};
};

TEST_F(Credentials, ComeFromDockersFileAndThenPodmans) {
  scratch.write("docker/config.json",
                fmt::format("\xEF\xBB\xBF{{\"auths\": {{{},\r\n{}, \"empty.test\": {{}}}}}}",
                            entry("https://index.docker.io/v1/", "hub:a:b"), entry("One.test", "docker:1")));
  scratch.write(
      "run/containers/auth.json",
      fmt::format(R"({{"auths": {{{}, {}, {}, {}}}}})", entry("one.test", "podman:1"),
                  entry("two.test", "all:2"), entry("two.test/team", "team:2"), entry("empty.test", "e:3")));
  EXPECT_EQ(found_for("app"), "hub|a:b|");
  EXPECT_EQ(found_for("one.test/app"), "docker|1|");
  EXPECT_EQ(found_for("two.test/team/app"), "team|2|");
  EXPECT_EQ(found_for("two.test/teams/app"), "all|2|");
  EXPECT_EQ(found_for("empty.test/app"), "e|3|");
  for (const auto* other : {"one.test:5000/app", "one.test.evil.test/app"}) {
    EXPECT_EQ(found_for(other), "none");
  }

  const ScopedVariable chosen{"REGISTRY_AUTH_FILE", scratch / "run/containers/auth.json"};
  EXPECT_EQ(found_for("one.test/app"), "podman|1|");
}

TEST_F(Credentials, OfOneRegistryAreNeverAnothers) {
  scratch.script("bin/docker-credential-any", R"(echo '{"Username": "robot", "Secret": "s"}')");
  scratch.write(
      "docker/config.json",
      fmt::format(R"({{"credHelpers": {{"": "any"}}, "auths": {{{}, {}, {}, {}}}}})", entry("", "no:1"),
                  entry("https://", "no:2"), entry("https://one.test/two.test", "one:3"),
                  entry("index.docker.io/team", "team:4")));
  for (const auto* other :
       {"app", "two.test/app", "one.tes/app", "sub.one.test/app", "two.test/one.test/app"}) {
    EXPECT_EQ(found_for(other), "none") << other;
  }
  EXPECT_EQ(found_for("one.test/app"), "one|3|");
  EXPECT_EQ(found_for("registry-1.docker.io/team/app"), "team|4|");
}

TEST_F(Credentials, ComeFromHelpers) {
  scratch.script("bin/docker-credential-store", R"sh(case "$1 $(cat)" in
  "get known.test") echo '{"Username": "<token>", "Secret": "refresh"}' ;;
  "get locked.test") echo 'the keyring is locked'; exit 1 ;;
  *) echo 'credentials not found in native keychain'; exit 1 ;;
esac)sh");
  scratch.script("bin/docker-credential-cloud", R"(echo '{"Username": "robot", "Secret": "s"}')");
  scratch.write("docker/config.json",
                R"({"credsStore": "store", "credHelpers": {"cloud.test": "cloud", "gone.test": "gone"}})");
  EXPECT_EQ(found_for("known.test/app"), "||refresh");
  EXPECT_EQ(found_for("cloud.test/app"), "robot|s|");
  EXPECT_EQ(found_for("other.test/app"), "none");
  EXPECT_THAT(error_of([] { found_for("locked.test/app"); }), HasSubstr("the keyring is locked"));
  EXPECT_THAT(error_of([] { found_for("gone.test/app"); }),
              HasSubstr("config.json: the credential helper docker-credential-gone is not on PATH"));
}

TEST_F(Credentials, ADamagedFileIsNamedWithItsLine) {
  scratch.write("docker/config.json", "{\"auths\": {\"a.test\": {\n\"auth\": \"secret!\"}}}");
  EXPECT_THAT(error_of([] { found_for("a.test/app"); }),
              AllOf(HasSubstr("config.json:2"), Not(HasSubstr("secret!"))));
  scratch.write("docker/config.json", "");
  EXPECT_EQ(found_for("a.test/app"), "none");
}

}  // namespace
}  // namespace slipway::test
