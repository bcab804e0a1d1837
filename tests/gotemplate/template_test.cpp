#include "slipway/gotemplate/template.hpp"

#include <future>

#include "slipway/base/environment.hpp"
#include "slipway/base/process/process.hpp"
#include "slipway/base/text/text.hpp"
#include "support/basics.hpp"

namespace slipway::test {
namespace {

using gotemplate::Template;

std::string render(std::string_view text, const Deadline& deadline = Deadline{}) {
  const auto context = parse_json(R"({"ClusterName": "abc", "Data": {"one": 1}})");
  return Template{"setup", text, {.file = "in.yaml", .first_line = 10}}.render(context, deadline);
}

std::string times(std::size_t count, std::string_view piece) {
  std::string text;
  while (count-- > 0) text += piece;
  return text;
}

struct Refusal {
  std::string text;
  std::string error;
};

void expect_refusals(std::initializer_list<Refusal> refusals) {
  for (const auto& refusal : refusals) {
    EXPECT_THAT(error_of([&] { render(refusal.text); }), HasSubstr(refusal.error))
        << refusal.text.substr(0, 200);
  }
}

TEST(Template, RendersAMissingKeyButNoUnknownField) {
  EXPECT_EQ(render("{{ .ClusterName | quote }} {{ .Data.one }} {{ .Data.two }}"), R"("abc" 1 <no value>)");
  expect_refusals(
      {{"\n{{ .Name }}", "in.yaml:11: the context has no field Name"}, {"{{ .Name }}", "ClusterName, Data"}});
}

TEST(Template, ErrorsGiveTheLine) {
  expect_refusals({
      {"a\n{{ if 1 }}\nb\n", "in.yaml:11: this if has no end"},
      {"a\n\n{{ end }}", "in.yaml:12: this end belongs to no"},
      {"\n{{ \"a }}\n", "in.yaml:11: the closing \" is missing"},
      {"\n{{/* a\n", "in.yaml:11: a comment is not closed"},
      {"{{/* \n */ -}}\n\n{{ $x }}", "in.yaml:13: the variable $x is not defined"},
      {"{{ break }}", "in.yaml:10: break is outside any range"},
      {"{{ (1\n}}", "in.yaml:11: expected ), found }}"},
      {"{{ 1\n | upper }}", "in.yaml:11: upper: expected string, got int"},
      {"{{ trunc\n1 }}", "in.yaml:10: trunc: expected 2 arguments, got 1"},
      {"{{ define `a` }}\n{{ fail `no` }}{{ end }}\n{{ template `a` }}", "in.yaml:11: fail: no"},
      {"\n{{ template `a` }}", "in.yaml:11: the template \"a\" is not defined"},
  });
  EXPECT_THAT(error_of([] { Template{"setup", "{{"}; }), StartsWith("setup:1: "));
}

TEST(Template, ParsingFindsFunctionsThatCannotRun) {
  const auto error_in = [](std::string_view text) { return error_of([&] { Template{"t", text}; }); };
  EXPECT_THAT(error_in("{{ if false }}{{ quotes 1 }}{{ end }}"), HasSubstr("did you mean \"quote\"?"));
  EXPECT_THAT(error_in("{{ toYaml . }}"), HasSubstr("Helm"));
  EXPECT_THAT(error_in("{{ bcrypt `a` }}"), HasSubstr("\"bcrypt\" is left out"));
  EXPECT_THAT(error_in("{{ env `HOME` }}"), HasSubstr("\"env\" is turned off"));
  EXPECT_THAT(error_in("{{ expandenv `$HOME` }}"), HasSubstr("\"expandenv\" is turned off"));
}

TEST(Template, ReadsTheEnvironmentIfAllowed) {
  const ScopedVariable colour{"COLOUR", "red"};
  const Template allowed{
      "t", "{{ env `COLOUR` }} {{ expandenv `$COLOUR-${COLOUR}s $` }}", {.allow_environment = true}};
  EXPECT_EQ(allowed.render(nullptr), "red red-reds $");
}

TEST(Template, RendersOnManyThreads) {
  const Template shared{
      "t", "{{ $d := dict }}{{ range 100 }}{{ $_ := set $d (toString .) . }}{{ end }}{{ len $d }}"};
  auto other = std::async(std::launch::async, [&] { return shared.render(nullptr); });
  EXPECT_EQ(shared.render(nullptr), "100");
  EXPECT_EQ(other.get(), "100");
}

TEST(Template, MakesCertificatesThatOpenSslAccepts) {
  const auto openssl = find_program("openssl");
  if (!openssl) GTEST_SKIP() << "there is no openssl";
  const auto both = render(R"({{ $ca := genPrivateKey "ed25519" | genCAWithKey "ca" 2 }}{{ $ca.Cert }}|
{{- (genSignedCert "web" (list "10.0.0.1") (list "web.test") 1 $ca).Cert }})");
  const Scratch scratch;
  const auto pieces = cut(both, "|");
  EXPECT_NO_THROW(run_checked(
      {.arguments = {*openssl, "verify", "-x509_strict", "-purpose", "sslserver", "-verify_hostname",
                     "web.test", "-verify_ip", "10.0.0.1", "-CAfile", scratch.write("ca.pem", pieces.before),
                     scratch.write("web.pem", pieces.after)}},
      Deadline{60s}));
  expect_refusals(
      {{"{{ genCAWithKey `ca` 1 `x` }}", "not a private key"},
       {"{{ genSelfSignedCertWithKey `a` (list `x`) nil 1 (genPrivateKey `ecdsa`) }}", "IP address"}});
}

TEST(TemplateLimits, Nesting) {
  const std::string limit = "limit of 1000 levels";
  const std::string loop = "{{ $d := dict }}{{ $_ := set $d `d` $d }}";
  EXPECT_EQ(render("{{" + times(990, "(print ") + "1" + times(990, ")") + "}}"), "1");
  expect_refusals({
      {"{{" + times(100'000, "("), limit},
      {times(2000, "{{ if 1 }}"), limit},
      {"{{ define `a` }}{{ template `a` }}{{ end }}{{ template `a` }}", limit},
      {loop + "{{ $d }}", limit},
      {loop + "{{ toJson $d }}", limit},
      {loop + "{{ deepCopy $d }}", limit},
      {loop + "{{ merge $d $d }}", limit},
      {loop + "{{ $e := dict }}{{ $_ := set $e `d` $e }}{{ deepEqual $d $e }}", limit},
      {"{{ $l := list }}{{ range 2000 }}{{ $l = list $l }}{{ end }}{{ $l }}", limit},
  });
}

TEST(TemplateLimits, Size) {
  const std::string text_limit = "limit of 64 MiB";
  const std::string memory_limit = "limit of 256 MiB";
  expect_refusals({
      {"{{ range 1000 }}" + times(100'000, "x") + "{{ end }}", text_limit},
      {"{{ repeat 9223372036854775807 `ab` }}", text_limit},
      {"{{ indent 99999999999 `a` }}", text_limit},
      {"{{ randAlpha 99999999999 }}", text_limit},
      {"{{ randBytes 99999999999 }}", text_limit},
      {"{{ printf (repeat 100 `%9999999[1]d`) 1 }}", text_limit},
      {"{{ replace `a` (repeat 99999 `b`) (repeat 99999 `a`) }}", text_limit},
      {"{{ $s := `abc` }}{{ range 99 }}{{ $s = repeat 8 $s }}{{ end }}", text_limit},
      {"{{ until 9223372036854775807 }}", memory_limit},
      {"{{ seq -99999999999 99999999999 }}", memory_limit},
      {"{{ range 99 }}{{ $_ := repeat 9999999 `a` }}{{ end }}", memory_limit},
      {"{{ regexMatch (repeat 99999 `a`) `` }}", "limit of 16 KiB"},
  });
}

constexpr std::string_view endless = "{{ range 9223372036854775807 }}{{ end }}";

TEST(TemplateLimits, Steps) {
  expect_refusals({
      {"{{ regexMatch (repeat 4000 `(a?)`) `a` }}", "5 million steps"},
      {std::string{endless}, "in.yaml:10: the template runs past the limit of 5 million steps"},
      {"{{ $s := repeat 9999999 `a` }}{{ range 9999 }}{{ hasPrefix `b` $s }}{{ end }}", "5 million steps"},
  });
}

TEST(TemplateLimits, Deadline) {
  EXPECT_THROW(render(endless, Deadline{1ms}), TimedOut);
  const std::stop_source stop;
  stop.request_stop();
  EXPECT_THROW(render(endless, Deadline{stop.get_token()}), Cancelled);
}

}  // namespace
}  // namespace slipway::test
