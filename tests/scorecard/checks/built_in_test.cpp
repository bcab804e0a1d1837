#include "slipway/scorecard/checks/built_in.hpp"

#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/document/write/yaml_writer.hpp"
#include "slipway/kube/syntax.hpp"
#include "slipway/scorecard/bundle/syntax.hpp"
#include "support/example_bundle.hpp"

namespace slipway::test {
namespace {

using scorecard::BuiltInTests;
using scorecard::Bundle;

const std::vector<std::string> six{"basic-check-spec",         "olm-bundle-validation",
                                   "olm-crds-have-validation", "olm-crds-have-resources",
                                   "olm-spec-descriptors",     "olm-status-descriptors"};

struct Verdict {
  /// The first letter of each of the six states.
  std::string states;
  std::string messages;
};

Verdict verdict_on(const Path& directory) {
  const BuiltInTests tests{Bundle{directory}};
  Verdict verdict;
  for (const auto& name : six) {
    const auto result = tests.run(name);
    verdict.states += result.state.front();
    verdict.messages += join(result.errors, "\n") + join(result.suggestions, "\n");
    EXPECT_EQ(result.errors.empty(), result.passed())
        << name << " must give a reason if and only if it fails";
  }
  return verdict;
}

struct Fault {
  std::string file;
  std::string old_text;
  std::string new_text;
  std::string states;
  std::string message;
};

void expect_verdicts(const std::vector<Fault>& faults) {
  for (const auto& fault : faults) {
    const ExampleBundle bundle;
    bundle.edit(fault.file, fault.old_text, fault.new_text);
    const auto verdict = verdict_on(bundle.path());
    EXPECT_EQ(verdict.states, fault.states) << fault.new_text << "\n" << verdict.messages;
    EXPECT_THAT(verdict.messages, HasSubstr(fault.message)) << fault.new_text;
  }
}

constexpr auto csv = ExampleBundle::csv;
constexpr auto crd = ExampleBundle::crd;

TEST(BuiltIn, TheExamplePassesHoweverItIsSaved) {
  const ExampleBundle bundle;
  EXPECT_EQ(verdict_on(bundle.path()).messages, "");
  bundle.edit(csv, "apiVersion:", "\xEF\xBB\xBF---\r\n---\r\napiVersion:");
  bundle.edit(csv, "displayName: Lighthouse", "DISPLAYNAME: 7");
  bundle.edit(crd, "lit: {type: boolean}", "lit: {type: boolean}\n---\nsecond: document");
  bundle.write("manifests/other.yaml", "kind: A\nplain: a\\/b\n---\n{ not read");
  bundle.write("manifests/README.md", "# hi\n");
  bundle.write("manifests/blank.yaml", "\n");
  EXPECT_EQ(verdict_on(bundle.path()).states, "pppppp");
  EXPECT_THAT(BuiltInTests{Bundle{bundle.path()}}.run("other").errors,
              ElementsAre(HasSubstr("olm-status-descriptors")));
}

TEST(BuiltIn, WhatCannotBeLoadedFailsAllSixWithItsLine) {
  expect_verdicts({
      {"manifests/.keep", "", "", "ffffff", "manifests/.keep is a hidden file"},
      {"manifests/more/file.yaml", "", "kind: A", "ffffff", "manifests/more is a directory"},
      {"manifests/empty.yaml", "", "", "ffffff", "manifests/empty.yaml is empty"},
      {"manifests/note.yaml", "", "a: b", "ffffff", "manifests/note.yaml:1: this has no kind"},
      {"manifests/two.yaml", "", "kind: ClusterServiceVersion", "ffffff", "a second ClusterServiceVersion"},
      {csv, "kind: ClusterServiceVersion", "kind: Other", "ffffff", "no ClusterServiceVersion"},
      {csv, "displayName: Lighthouse", "displayName: [a", "ffffff", "manifests/lighthouse.yaml:"},
      {csv, "version: 1.0.0", "version: 1.0", "ffffff", "lighthouse.yaml:11: spec.version must be a version"},
      {csv, "64Mi", "64MB", "ffffff",
       "lighthouse.yaml:41: "
       "spec.install.spec.deployments[0].spec.template.spec.containers[0].resources.limits.memory"},
      {csv, "supported: true", "supported: 'true'", "ffffff",
       "spec.installModes[1].supported must be true or false"},
      {crd, "{type: integer}", "{items: {required: true}}", "ffffff", "period.items.required must be a list"},
      {crd, "k8s.io/v1", "k8s.io/v2", "ffffff", "beacons.yaml:1: a CRD cannot have"},
      {csv, "version: 1.0.0", "version: null", "ffffff", "spec.version must be a version"},
      {csv, "version: 1.0.0", "version: 18446744073709551616.0.0", "ffffff",
       "spec.version must be a version"},
      {csv, "v1alpha1", "a/b", "ffffff", "lighthouse.yaml:1: the apiVersion"},
      {csv, "64Mi}", "64Mi}\n---\na: [", "ffffff", "lighthouse.yaml:43: not valid YAML"},
      {crd, "lit: {type: boolean}", "lit: {}\n---\na: [", "ffffff", "beacons.yaml:27: not valid YAML"},
      {crd, "  scope:", "  conversion: {webhook: {clientConfig: {caBundle: '${CA}'}}}\n  scope:", "ffffff",
       "caBundle must be base64"},
      {"manifests/a.yaml", "", "{apiVersion: a/b/c, kind: A}", "ffffff", "a.yaml:1: the apiVersion"},
      {"manifests/a.json", "", R"({"kind": "A", "url": "a\/b"})", "ffffff", "a.json:1: not valid YAML"},
      {"manifests/a.json", "", R"({"kind": "A", "face": "\ud83d\ude00"})", "ffffff", "YAML 1.1"},
      {"manifests/a.yaml", "", "kind: A\nurl: \"a\\/b\"", "ffffff", "a.yaml:2: not valid YAML"},
      {"metadata/annotations.yaml.orig", "", "a: [", "ffffff", "annotations.yaml.orig:1: not valid YAML"},
      {"tests/annotations.txt", "", "hello", "ffffff", "annotations.txt:1: the document must be a mapping"},
  });
}

TEST(BuiltIn, ALinkMustLeadToAFile) {
  for (const auto& [target, states] :
       {std::pair{"metadata/annotations.yaml", "pppppp"}, {"nowhere", "ffffff"}, {"tests", "ffffff"}}) {
    const ExampleBundle bundle;
    std::filesystem::create_symlink(target, bundle / ".link");
    EXPECT_EQ(verdict_on(bundle.path()).states, states) << target;
  }
  const ExampleBundle bundle;
  rename_path(bundle / "manifests", bundle / "moved");
  std::filesystem::create_symlink("moved", bundle / "manifests");
  EXPECT_THAT(verdict_on(bundle.path()).messages, HasSubstr("manifests is a symbolic link"));
}

TEST(BuiltIn, AnEmptyFirstDocumentPassesWithASuggestion) {
  const std::string advice = R"(empty first document: remove the "---" above this ()";
  expect_verdicts({
      {csv, "apiVersion", "# licence\n---\napiVersion", "pppppp",
       advice + "lighthouse.v1.0.0, manifests/lighthouse.yaml:3)"},
      {crd, "apiVersion", "\n---\napiVersion", "pppppp",
       advice + "beacons.coast.slipway.dev, manifests/beacons.yaml:3)"},
      {ExampleBundle::annotations, "annotations", "---\n---\nannotations", "pppppp",
       "metadata/annotations.yaml:3)"},
  });
  const ExampleBundle bundle;
  bundle.edit(csv, "apiVersion", "---\n# licence\napiVersion");
  EXPECT_EQ(verdict_on(bundle.path()).messages, "");
}

TEST(BuiltIn, ScalarsAreTakenWhereGoTakesThem) {
  const auto beside = [](const std::string& key, std::size_t indent) {
    return [=](const std::string& member, const char* states, const char* message = "") {
      return Fault{csv, key, member + "\n" + std::string(indent, ' ') + key, states, message};
    };
  };
  const auto in_container = beside("image:", 20);
  const auto in_pod = beside("serviceAccountName:", 16);
  const auto in_deployment = beside("selector:", 12);
  const auto in_spec = beside("minKubeVersion:", 2);
  const auto in_schema = [](const char* schema, const char* states) {
    return Fault{crd, "{type: integer}", schema, states, ""};
  };
  expect_verdicts({
      in_container("args: [5, true]", "pppppp"),
      in_container("lifecycle: {preStop: {exec: {command: [sleep, 5]}}}", "pppppp"),
      in_container("livenessProbe: {exec: {command: [sleep, 5]}}", "ffffff",
                   "command[1] must be a string, in quotes"),
      in_container("livenessProbe: {httpGet: {path: 5}}", "ffffff"),
      in_container("envFrom: [{configMapRef: {name: 123}}]", "ffffff"),
      in_container("env: [{valueFrom: {secretKeyRef: {name: a, key: 1}}}]", "pppppp"),
      in_container("securityContext: {runAsUser: 3000000000}", "pppppp"),
      in_pod("volumes: [{name: 123}]", "pppppp"),
      in_pod("volumes: [{secret: {secretName: 123}}]", "ffffff"),
      in_deployment("replicas: 1.0", "pppppp"),
      in_deployment("replicas: 3000000000", "ffffff", "replicas must be a whole number of 32 bits"),
      in_spec("webhookdefinitions: [{rules: [{apiVersions: [1]}]}]", "ffffff"),
      in_schema("{description: 5}", "pppppp"),
      in_schema("{items: {Description: 5}}", "pppppp"),
      in_schema("{items: {properties: {a: {description: 5}}}}", "ffffff"),
      in_schema("{additionalProperties: {required: [true]}}", "ffffff"),
      in_schema("{dependencies: {a: [1]}}", "ffffff"),
  });
}

TEST(BuiltIn, ExamplesAreHeldAgainstSchemasAndDescriptors) {
  const std::string spec = R"("spec": {"colour": "white", "period": 10})";
  expect_verdicts({
      {csv, "true}}]", "true}},]", "ffepee", "failed to parse alm-examples"},
      {csv, R"("kind": "Beacon",)", "", "ffepee", "example 1 (north) has no kind"},
      {csv, "dev/v1\"", "dev/a/v1\"", "ffepee", "the apiVersion of example 1 (north)"},
      {csv, "white", R"(a\/b)", "pfpppp", "alm-examples:2: not valid YAML"},
      {csv, spec, R"("spec": null)", "ppppfp", "spec missing from [north]"},
      {csv, spec, R"("spec": "small")", "ppfpfp",
       "spec must be a mapping, not a string (Beacon north, manifests/lighthouse.yaml:6)"},
      {csv, R"({"lit": true})", "[]", "ppfppf", "status must be a mapping"},
      {csv, "dev/v1\"", "dev/v2\"", "pfppff",
       "Failed to find an owned CRD for CR north with GVK coast.slipway.dev/v2, Kind=Beacon"},
      {csv, "{path: period}", "{path: period.x}", "ppppfp",
       "period does not have a spec descriptor (Beacon north, manifests/lighthouse.yaml:22)"},
      {csv, "[{path: lit}]", "[]", "pppppf", "beacons.coast.slipway.dev does not have a status descriptor"},
      {csv, "[{kind: Deployment, version: v1}]", "[]", "pppfpp",
       "resources specified (beacons.coast.slipway.dev, manifests/lighthouse.yaml:18)"},
      {csv, "alm-examples", "other", "pppppp", "no annotation alm-examples"},
      {crd, "colour:", "Colour:", "ppfppp",
       "spec.colour is not in the schema of beacons.coast.slipway.dev (Beacon north, "
       "manifests/beacons.yaml:19)"},
      {crd, "openAPIV3Schema", "other", "ppfppp", "Add CRD validation for status field `lit` in Beacon/v1"},
      {crd, "schema:", "other:", "pppppp", "Add CRD validation for Beacon/v1"},
  });
}

TEST(BuiltIn, ValidationKnowsEachRule) {
  const auto invalid = [](const char* file, std::string old_text, std::string new_text, std::string message) {
    return Fault{file, std::move(old_text), std::move(new_text), "pfpppp", std::move(message)};
  };
  const auto dependency = [&](const std::string& entry, const char* message) {
    return invalid("metadata/needs.yaml", "", "dependencies: [" + entry + "]", message);
  };
  const auto in_crd_spec = [&](const std::string& member, const char* message) {
    return invalid(crd, "  scope:", "  " + member + "\n  scope:", message);
  };
  const auto in_version = [&](const std::string& member, const char* message) {
    return invalid(crd, "served: true", member, message);
  };
  const auto* annotations = ExampleBundle::annotations;
  expect_verdicts({
      invalid(annotations, "package.v1", "other.v1", "Missing annotation"),
      invalid(annotations, "registry+v1", "plain", "annotations.yaml:2"),
      invalid(annotations, "stable", "''", "is empty"),
      invalid(annotations, "manifests/", "../manifests/", "metadata/annotations.yaml:3: the annotation"),
      {annotations, "manifests/", "../bundle/manifests", "pppppp", ""},
      invalid("manifests/Chart.yaml", "", "{kind: A, name: a}", "must be \"helm\""),
      invalid(annotations, "manifests/", "other/", "no ClusterServiceVersion in other/"),
      dependency("{type: olm.gvk, value: {group: a, kind: B}}", "needs a string for version"),
      dependency("{type: olm.package, value: {packageName: a, version: latest}}", "not a semver range"),
      dependency("{type: olm.label, value: {}}", "needs a string for label"),
      dependency("{type: olm.constraint, value: {cel: {rule: 'a.exists(p, '}}}",
                 "does not compile: column 13"),
      dependency("{type: olm.constraint, value: {failureMessage: 1, cel: {rule: 'true'}}}", "failureMessage"),
      {"metadata/needs.yaml", "", "dependencies: [x]", "pppppp", "these dependencies are ignored"},
      {"metadata/needs.yaml", "", "dependencies: [{type: [a]}]", "pppppp", "type must be a string"},
      dependency("{type: other}", "not a type of dependency"),
      invalid(csv, "name: lighthouse.v1", "name: Lighthouse.v1",
              "metadata.name \"Lighthouse.v1.0.0\" is invalid"),
      invalid(csv, "  version:", "  replaces: " + std::string(64, 'a') + "\n  version:", "spec.replaces"),
      invalid(csv, "apiVersion: operators", "other: operators", "required field apiVersion"),
      invalid(csv, "v1alpha1", "", "has no version"),
      invalid(csv, "  version:", "  displayname: ''\n  version:", "required field spec.displayName"),
      invalid(csv, "displayName", "other", "required field spec.displayName"),
      invalid(csv, "strategy", "other", "required field spec.install.strategy"),
      invalid(csv,
              "      deployments:", "      permissions: []\n      other:", "spec.install.spec.deployments"),
      invalid(csv, "1.30.0", "'1.30'", "lighthouse.yaml:12"),
      invalid(csv, "    alm-", "    olm.skiprange: a\n    alm-", "must be spelled olm.skipRange"),
      invalid(csv, "supported: true", "supported: false", "no mode that is supported"),
      invalid(
          csv, "installModes:",
          "webhookdefinitions: [{conversionCRDs: [a]}]\n  installModes:\n    - {type: A, supported: true}",
          "only supported install mode"),
      invalid(csv, "name: beacons.coast.slipway.dev", "name: beacons", "not PLURAL.GROUP"),
      invalid(crd, "name: beacons.", "name: lamps.", "metadata.name must be"),
      invalid(crd, "Namespaced", "Global", "spec.scope \"Global\""),
      invalid(crd, "plural: beacons", "plural: beacons, listKind: Beacon", "listKind must differ"),
      invalid(crd, "plural: beacons", "plural: beacons, shortNames: [B]", "shortNames"),
      invalid(crd, "storage: true", "storage: false", "exactly one"),
      invalid(crd, "  versions:\n", "  versions:\n    - {name: v1}\n", "has v1 twice"),
      invalid(crd, "k8s.io/v1", "k8s.io/v1beta1", "preserveUnknownFields"),
      invalid(crd, "group: coast.slipway.dev", "group: a.k8s.io", "api-approved.kubernetes.io"),
      invalid(crd, "name: v1", "name: v2", "the CSV owns no version of it"),
      in_version("additionalPrinterColumns: [{name: A, type: text, jsonPath: .a}]", "type \"text\""),
      in_version("subresources: {scale: {specReplicasPath: .a}}", "specReplicasPath"),
      in_crd_spec("conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: "
                  "{url: 'http://a'}}}",
                  "must be https"),
      in_crd_spec(
          "conversion: {strategy: Webhook, webhook: {clientConfig: {service: {name: a, namespace: b}}}}",
          "must hold v1"),
      invalid("manifests/sa.yaml", "", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: keeper}}",
              "service account keeper"),
      invalid("manifests/big.yaml", "", "kind: A\ndata: a" + random_hex(1'500'000), "when compressed"),
      {"manifests/big.yaml", "", "kind: A\ndata: a" + random_hex(1'300'000), "pppppp", "when compressed"},
      {"manifests/big.yaml", "", "kind: A\ndata: " + std::string(2'000'000, 'a'), "pppppp", ""},
  });
}

TEST(BuiltIn, ACrdsMetadataIsValidated) {
  const auto with = [](const std::string& member, const std::string& message) {
    return Fault{crd, "metadata:", "metadata:\n  " + member, message.empty() ? "pppppp" : "pfpppp", message};
  };
  const std::string owner = "{apiVersion: v1, kind: Pod, name: a, uid: b, controller: true}";
  expect_verdicts({
      with("labels: {a.b/c: '', d: 1}\n  annotations: {A.b/c: a b}\n  ownerReferences: [" + owner + "]", ""),
      with("namespace: placeholder",
           "a CRD is in none (beacons.coast.slipway.dev, manifests/beacons.yaml:4)"),
      with("labels: {a b: c}", "the label \"a b\""),
      with("labels: {a: 1.0.0+build}", "the value \"1.0.0+build\""),
      with("annotations: {a b: c}", "the annotation \"a b\""),
      with("annotations: {a: " + std::string(262'143, 'x') + "}", ""),
      with("annotations: {a: " + std::string(262'144, 'x') + "}", "262145 bytes"),
      with("finalizers: [a b]", "the finalizer \"a b\""),
      with("finalizers: [orphan, foregroundDeletion]", "exclude each other"),
      with("generateName: a-", "generateName"),
      with("generation: -1", "negative"),
      with("ownerReferences: [{name: a}]", "needs a uid"),
      with("ownerReferences: [" + owner + ", " + owner + "]", "only one owner"),
      with("managedFields: [{}]", "Apply or Update"),
  });
}

TEST(BuiltIn, ACrdsVersionsAreValidated) {
  const auto with = [](const std::string& member, const std::string& message) {
    return Fault{crd, "served: true", "deprecated: true\n      " + member,
                 message.empty() ? "pppppp" : "pfpppp", message};
  };
  const auto beta = [](const std::string& members, const std::string& message) {
    return Fault{
        crd, "",
        "{apiVersion: apiextensions.k8s.io/v1beta1, kind: CustomResourceDefinition, metadata: {name: "
        "beacons.coast.slipway.dev}, spec: {group: coast.slipway.dev, names: {kind: Beacon, plural: "
        "beacons}, preserveUnknownFields: false, " +
            members + "}}",
        message.empty() ? "pppppp" : "pfpppp", message};
  };
  const std::string stored = "{name: v1, storage: true, subresources: {status: {}}}";
  expect_verdicts({
      with("deprecationWarning: use v2 — soon", ""),
      with("deprecationWarning: ''", "1 to 256 bytes"),
      with("deprecationWarning: " + std::string(257, 'x'), "1 to 256 bytes"),
      with(R"(deprecationWarning: "use v2\n")", "printable"),
      with("selectableFields: [{jsonPath: .spec.colour}, {jsonPath: .status.lit}]", ""),
      with("selectableFields: [{jsonPath: ''}]", "must be the path"),
      with("selectableFields: [{jsonPath: .spec.other}]", "must be the path"),
      with("selectableFields: [{jsonPath: .spec}]", "must be the path"),
      with("selectableFields: [{jsonPath: .spec.colour}, {jsonPath: .spec.colour}]", "listed twice"),
      beta("versions: [" + stored + ", {name: v2}]", ""),
      beta("versions: [" + stored + "]", "the same subresources"),
      beta("subresources: {}, versions: [" + stored + ", {name: v2}]", "spec.subresources excludes"),
  });
  const ExampleBundle bundle;
  bundle.edit(crd, "k8s.io/v1", "k8s.io/v1beta1");
  bundle.edit(crd, "  scope:", "  validation: {}\n  scope:");
  EXPECT_THAT(verdict_on(bundle.path()).messages,
              AllOf(HasSubstr("spec.validation excludes schema"), HasSubstr("the same schema")));
}

TEST(BuiltIn, SmallLanguages) {
  const auto expect = [](bool (*accepts)(std::string_view), const std::vector<std::string>& good,
                         const std::vector<std::string>& bad) {
    for (const auto& text : good) EXPECT_TRUE(accepts(text)) << text;
    for (const auto& text : bad) EXPECT_FALSE(accepts(text)) << text;
  };
  expect(scorecard::is_semver, {"0.0.0", "1.2.3-rc.1+b-7"},
         {"", "1.2", "v1.2.3", "01.2.3", "1.2.3-01", "1.2.3+"});
  expect(scorecard::is_loose_semver, {"v1.2", " 01 ", "1.2.3-a"}, {"", "1.2-a", "1.2.3.4", "one"});
  expect(scorecard::is_semver_range,
         {"1.2.3", ">= 1.0.0 <2.0.0 || 3.x", "!1.2.x", "^1.2.x", "~1.x", "1.0.0 - 2.0.0", "1.0.0 |",
          ">=1.0.0 x", "1.0.0 || || 2.0.0", ">=1.0.0-next"},
         {"", "latest", "^1.0.0", "1.2", "|| 1.0.0", "1.0.0 ||", ">=", "1.0.0-x", "x"});
  expect(kube::is_quantity, {"1", "-0.5", "128Mi", "1e-3", "2E"}, {"", "1MB", "1.2.3", "1 Gi", "1ki"});
  expect(
      scorecard::is_webhook_url, {"https://a", "HTTPS://a:443/b c%20", "https://[::1]/?"},
      {"http://a", "https://", "https://a b/", "https://a:b", "https://u@a", "https://a/%", "https://a?b"});
  expect(scorecard::is_printable_line, {"a b", "é — 😀"}, {"a\tb", "\x7F", "a\u00A0", "\u200B"});
}

// The rest compares with what operator-sdk answered.

void apply_patch(Json& document, const Json& step) {
  const auto pointer = text_at(step, {"path"});
  auto& parent = document.at_pointer(pointer.substr(0, pointer.rfind('/')));
  const auto key = pointer.substr(pointer.rfind('/') + 1);
  if (text_at(step, {"op"}) == "remove") {
    ASSERT_TRUE(erase_at(parent, {key}));
  } else if (key == "-") {
    parent.as_array().push_back(step.at("value"));
  } else {
    parent.as_object()[key] = step.at("value");
  }
}

std::string states_in(const Json& results) {
  std::string states;
  for (const auto& name : six) states += text_at(results, {name, "state"}).at(0);
  return states;
}

TEST(BuiltIn, RealBundlesGetTheRealToolsStates) {
  const auto data = real_data("bundles");
  if (!data) GTEST_SKIP() << "the real bundles are not beside the checkout";
  for (const std::string name : {"sdk-testdata", "sdk-testdata-2020", "memcached-go", "memcached-helm",
                                 "node-maintenance", "cryostat"}) {
    const auto verdict = verdict_on(*data / name);
    EXPECT_EQ(verdict.states, states_in(parse_json(read_file(*data / "expected" / (name + ".json")))))
        << name << verdict.messages;
  }

  const auto mutations = parse_json(read_file(*data / "expected/mutations.json"));
  ASSERT_THAT(mutations.as_array(), Not(IsEmpty()));
  for (const auto& mutation : mutations.as_array()) {
    const Scratch bundle;
    copy_path(*data / "memcached-go", bundle.path());
    for (const auto& edit : items_at(mutation, {"edits"})) {
      const auto file = text_at(edit, {"file"});
      if (find_at(edit, {"content"}) != nullptr) bundle.write(file, text_at(edit, {"content"}));
      if (flag_at(edit, {"delete"})) remove_tree(bundle / file);
      for (const auto& step : items_at(edit, {"patch"})) {
        auto document = document::read_values(read_file(bundle / file), file).at(0);
        apply_patch(document, step);
        bundle.write(file, document::to_yaml(document));
      }
    }
    const auto verdict = verdict_on(bundle.path());
    EXPECT_EQ(verdict.states, states_in(mutation.at("results")))
        << text_at(mutation, {"name"}) << verdict.messages;
  }
}

}  // namespace
}  // namespace slipway::test
