#include "slipway/testkit/blueprint.hpp"

#include "slipway/base/text/unicode.hpp"
#include "support/basics.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

using testkit::Blueprint;

constexpr auto whole = R"(version: 1
cluster:
  kind: Node
  kubernetesVersion: 1.30
  apiserverArgs: [--v=2]
  featureGates: {A: true}
images:
  - {program: a.yaml, tag: "app:1", args: [-p, 8080], add: {/etc/a: a.yaml}}
crds:
manifests: [a.yaml, "*.json", "https://example.com/a.yaml", {kustomize: .}, {kustomize: "https://example.com/repo//path?ref=v1"}]
addons:
  - kong
  - name: mine
    version: 1.10
    dependsOn: [kong]
    helm: {chart: ., values: {replicas: 2}}
    wait: false
    ready: [{apiVersion: v1, kind: Pod, name: a, condition: Ready}]
wait: true
)";

TEST(SlipwayYaml, IsReadHoweverItIsSaved) {
  const Scratch scratch;
  scratch.write("a.yaml", "");
  std::string with_crlf;
  for (const char each : std::string{whole}) with_crlf += each == '\n' ? "\r\n" : std::string(1, each);
  for (const auto& text : Words{whole, "\xEF\xBB\xBF" + with_crlf, "\xFF\xFE" + to_utf16(whole, "UTF-16LE"),
                                std::string{"---\n---\n"} + whole + "---\n"}) {
    const auto blueprint = Blueprint::read(scratch.write("slipway.yaml", text));
    EXPECT_TRUE(blueprint.cluster.node);
    EXPECT_EQ(blueprint.cluster.kubernetes_version, "1.30");
    EXPECT_THAT(blueprint.cluster.feature_gates, ElementsAre("A=true"));
    EXPECT_THAT(blueprint.images.at(0).arguments, ElementsAre("-p", "8080"));
    Words sources;
    for (const auto& each : blueprint.manifests) sources.push_back(each.value);
    EXPECT_THAT(sources, ElementsAre(scratch / "a.yaml", scratch / "*.json", "https://example.com/a.yaml",
                                     scratch / ".", "https://example.com/repo//path?ref=v1"));
    const auto& mine = blueprint.declared_addons.at(1);
    EXPECT_EQ(mine.version, "1.10");
    EXPECT_EQ(to_json(mine.helm->values), R"({"replicas":2})");
    EXPECT_FALSE(mine.wait);
    EXPECT_EQ(mine.ready.at(0).condition, "Ready");
  }
}

TEST(SlipwayYaml, AWrongOneIsRefusedWithItsLineBeforeAnythingStarts) {
  const Scratch scratch;
  for (const auto& [text, reason] : std::vector<std::pair<std::string, std::string>>{
           {"manifest: []", ":2: the file has the unknown key \"manifest\"\n  hint: did you mean manifests?"},
           {"cluster:\n  kubernetesversion: 1.33",
            ":3: cluster has the unknown key \"kubernetesversion\"\n  hint: did you mean kubernetesVersion?"},
           {"cluster: {kind: nod}", ":2: cluster.kind cannot be \"nod\"\n  hint: did you mean node?"},
           {"cluster: {kind: existing, snapshot: a}",
            ":2: cluster.snapshot cannot go with the kind existing"},
           {"cluster: {kubernetesVersion: newest}", ":2: "},
           {"cluster: {featureGates: {A: }}", ":2: cluster.featureGates.A must be true or false"},
           {"manifests: a.yaml", ":2: manifests must be a list, not a string"},
           {"manifests:\n  - gone.yaml", ":3: " + scratch / "gone.yaml does not exist"},
           {"manifests: ['']", ":2: manifests[0] is empty"},
           {"addons:\n  - {version: 1}", ":3: addons[0] lacks the key \"name\""},
           {"addons:\n  - certmanager",
            ":3: no addon \"certmanager\" is shipped\n  hint: did you mean cert-manager?"},
           {"images: [{tag: a}]", ":2: an image needs either an archive or a program"},
           {"---\nversion: 1", ":3: a second document"}}) {
    const auto outcome =
        slipway({"run", "--config", scratch.write("slipway.yaml", "version: 1\n" + text), "--", "true"});
    EXPECT_EQ(outcome.code, 125);
    EXPECT_THAT(outcome.err, HasSubstr("slipway.yaml" + reason));
  }
  EXPECT_THAT(error_of([&] { Blueprint::read(scratch.write("slipway.yaml", "version: 2\nnew: 1")); }),
              HasSubstr("upgrade Slipway"));
  EXPECT_THAT(error_of([&] { Blueprint::read(scratch.write("slipway.yaml", "wait: true")); }),
              HasSubstr("add: version: 1"));
  EXPECT_THAT(cluster_directories(), IsEmpty());
}

}  // namespace
}  // namespace slipway::test
