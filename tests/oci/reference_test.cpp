#include "slipway/oci/reference.hpp"

#include <rapidcheck.h>

#include "slipway/oci/registry/challenge.hpp"
#include "support/basics.hpp"

namespace slipway::test {
namespace {

using oci::Reference;

TEST(Reference, GetsDockersDefaults) {
  const auto digest = "sha256:" + std::string(64, 'a');
  for (const auto& [text, whole] : std::vector<std::pair<std::string, std::string>>{
           {"app", "docker.io/library/app:latest"},
           {"team/app:V1.0_a-b", "docker.io/team/app:V1.0_a-b"},
           {"index.docker.io/app", "docker.io/library/app:latest"},
           {"localhost/a__b--c.d", "localhost/a__b--c.d:latest"},
           {"localhost:5000", "docker.io/library/localhost:5000"},
           {"Quay.IO:443/a/b/c", "quay.io:443/a/b/c:latest"},
           {"[::1]:5000/app", "[::1]:5000/app:latest"},
           {"app@" + digest, "docker.io/library/app@" + digest},
           {"host.test/app:1@" + digest, "host.test/app:1@" + digest}}) {
    EXPECT_EQ(Reference::parse(text).to_string(), whole);
  }
}

TEST(Reference, RemembersCapitalsButDoesNotCompareThem) {
  EXPECT_EQ(Reference::parse("Quay.IO/a/b:1").spelling, "Quay.IO/a/b");
  EXPECT_EQ(Reference::parse("quay.io/a/b:V1").spelling, "");
  EXPECT_EQ(Reference::parse("Quay.IO/a/b:1"), Reference::parse("quay.io/a/b:1"));
}

TEST(Reference, DigestsAreFoundInAnyText) {
  const auto one = "sha256:" + std::string(64, '1');
  const auto two = "sha256:" + std::string(64, '2');
  EXPECT_THAT(oci::digests_in("--image=a@" + two + ",sha256:" + one + " sha256:abc"), ElementsAre(one, two));
}

TEST(Reference, SaysWhatIsWrong) {
  for (const auto& [text, reason] :
       std::vector<std::pair<std::string, std::string>>{{"", "no repository"},
                                                        {"App", "lower case"},
                                                        {"https://host.test/app", "scheme"},
                                                        {"app:", "a tag is"},
                                                        {"app:-x", "a tag is"},
                                                        {"app@sha256:abc", "a digest is"},
                                                        {"a/../b", "joined by"},
                                                        {"a//b", "joined by"},
                                                        {"app?x=1", "joined by"},
                                                        {"a___b", "joined by"},
                                                        {"../app", "no host name"},
                                                        {"host:0/app", "no host name"},
                                                        {"a b.test/app", "no host name"},
                                                        {std::string(250, 'a'), "longer than"}}) {
    EXPECT_THAT(error_of([&text = text] { Reference::parse(text); }), HasSubstr(reason)) << text;
  }
}

TEST(Reference, WhatIsAcceptedIsSafeInAUrlAndReadsBack) {
  EXPECT_TRUE(rc::check([] {
    const auto text = *rc::gen::resize(
        9, rc::gen::container<std::string>(rc::gen::elementOf(std::string{"aaab11./:-_A?"})));
    if (error_of([&] { Reference::parse(text); }) != "no error") return;
    const auto reference = Reference::parse(text);
    RC_ASSERT(Reference::parse(reference.to_string()) == reference);
    RC_ASSERT(reference.name().find_first_of("?A") == std::string::npos);
    RC_ASSERT(Path{reference.name()}.lexically_normal().string() == reference.name());
  }));
}

TEST(Challenge, HasQuotedAndBareValues) {
  const auto challenge = oci::Challenge::parse(
      R"(BEARER Realm="https://a.test/t?x=1,2", service=reg ,scope="a:\"b\":pull,push")");
  EXPECT_EQ(challenge.scheme, "bearer");
  EXPECT_EQ(
      challenge.parameters,
      (StringMap{{"realm", "https://a.test/t?x=1,2"}, {"service", "reg"}, {"scope", R"(a:"b":pull,push)"}}));
}

}  // namespace
}  // namespace slipway::test
