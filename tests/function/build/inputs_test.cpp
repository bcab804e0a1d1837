#include <fmt/core.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/net/tls/certificates.hpp"
#include "slipway/oci/registry/push.hpp"
#include "support/function_project.hpp"
#include "support/image_files.hpp"
#include "support/node_fixture.hpp"
#include "support/registry.hpp"

// What decides an image, beside the files that go into it.
namespace slipway::test {
namespace {

class FuncInputs : public testing::Test {
 protected:
  Outcome deploy(const FunctionProject& project) const {
    return project.func(
        {"deploy", "--dry-run", "--deployer", "raw", "--registry", registry.host(), "--base-image", base},
        environment);
  }

  /// Each file has "one" in it. Changing that must give a new image, and changing nothing no build.
  void expect_inputs(const FunctionProject& project, const Words& files) const {
    auto last = succeeding(deploy(project));
    EXPECT_THAT(deploy(project).err, Not(HasSubstr("building")));
    for (const auto& file : files) {
      const auto time = last_write_time(project.directory() / file);
      project.replace(file, "one", "three");
      if (file == files.front()) last_write_time(project.directory() / file, time);  // as `cp -p` would
      const auto objects = succeeding(deploy(project));
      EXPECT_NE(std::exchange(last, objects), objects) << file;
    }
    project.write("unread.log", "");
    EXPECT_THAT(deploy(project).err, Not(HasSubstr("building")));
  }

  std::string push_base(const std::string& python_version) const {
    auto image = image_of({"base"});
    if (!python_version.empty()) {
      set_at(image.config, {"config", "Env"}, JsonArray{"PYTHON_VERSION=" + python_version});
    }
    auto name = fmt::format("{}/base:v{}", registry.host(), python_version);
    oci::push(oci::Image::assemble(image.config, image.layers), oci::Reference::parse(name), {},
              Deadline{1min});
    return name;
  }

  Registry registry;
  std::string base = push_base("");
  EnvironmentChanges environment;
};

TEST_F(FuncInputs, GoEmbedsIgnoredFilesAndUsesAWorkspace) {
  REQUIRE_TOOLCHAIN("go");
  const FunctionProject project{"go"};
  project.write(".funcignore", "*.log\nassets\nhidden.go\n");
  project.write("../go.work", "go 1.25.0\nuse ./hello\nuse ./shared\n");
  project.write("../shared/go.mod", "module example.com/shared\ngo 1.25.0\n");
  project.write("../shared/a.go",
                "package shared\nimport _ \"embed\"\n//go:embed word.env\nvar Word string\n");
  project.write("../shared/word.env", "one");
  project.write("assets/deep/a.txt", "one");
  project.write("hidden.go", R"(package function
import ("embed"; "example.com/shared")
//go:embed all:assets
var assets embed.FS
func init() { found, _ := assets.ReadDir("assets"); println(shared.Word, len(found), "one") }
)");
  expect_inputs(project, {"assets/deep/a.txt", "hidden.go", "../shared/word.env"});
  const auto before = succeeding(deploy(project));
  project.write("assets/new/b.txt", "");
  EXPECT_NE(succeeding(deploy(project)), before);

  environment["GOFLAGS"] = std::nullopt;
  environment["GOENV"] = project.write("../go.env", "");
  project.write("tagged.go", "//go:build extra\npackage function\nfunc init() { println(1) }\n");
  const auto untagged = succeeding(deploy(project));
  project.write("../go.env", "GOFLAGS=-tags=extra\n");
  EXPECT_NE(succeeding(deploy(project)), untagged);
}

TEST_F(FuncInputs, GoCompilesWhatWasEditedInVendor) {
  REQUIRE_TOOLCHAIN("go");
  const FunctionProject project{"go"};
  project.write(".funcignore", "*.log\nvendor\n");
  project.write("word.go",
                "package function\nimport \"github.com/google/uuid\"\nfunc init() { println(uuid.Word) }\n");
  for (const auto& command :
       {Words{"go", "get", "github.com/google/uuid@v1.6.0"}, Words{"go", "mod", "vendor"}}) {
    const auto result = capture({.arguments = command, .directory = project.directory()}, Deadline{2min});
    ASSERT_TRUE(result.status.ok());
  }
  project.append("vendor/github.com/google/uuid/uuid.go", "const Word = \"one\"\n");
  project.write("vendor/github.com/google/uuid/new.go", "package uuid\nfunc init() { println(\"one\") }\n");
  expect_inputs(project, {"vendor/github.com/google/uuid/new.go"});

  // A private module is only there.
  project.append("go.mod", "require example.invalid/own v1.0.0\n");
  project.append("vendor/modules.txt",
                 "# example.invalid/own v1.0.0\n## explicit; go 1.22\nexample.invalid/own\n");
  project.write("vendor/example.invalid/own/own.go",
                "package own\nfunc init() { for range 2 { println(\"one\") } }\n");
  const auto own = project.write("own.go", "package function\nimport _ \"example.invalid/own\"\n");
  environment["GOPROXY"] = "off";
  expect_inputs(project, {"vendor/example.invalid/own/own.go"});

  remove_tree(own);
  project.replace("go.mod", "require example.invalid/own v1.0.0\n", "");
  environment["GOFLAGS"] = "-mod=mod";
  EXPECT_THAT(deploy(project).err, HasSubstr("undefined: uuid.Word"));
}

TEST_F(FuncInputs, CppReadsHeadersSourcesAndScriptsAnywhere) {
  REQUIRE_TOOLCHAIN("cpp");
  const FunctionProject project{"cpp"};
  project.write(".funcignore", "*.log\nlocal.h\n");
  project.write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
project(function LANGUAGES CXX)
add_executable(function main.cpp ../other.cpp)
include(../word.cmake)
)");
  project.write("main.cpp", "#include \"local.h\"\n#include \"../a b/far.h\"\nint main() {}\n");
  project.write("local.h", "const char* local = \"one\";\n");
  project.write("../a b/far.h", "const char* far = \"one\";\n");
  project.write("../other.cpp", "const char* other = \"one\";\nconst char* word = WORD;\n");
  project.write("../word.cmake", "target_compile_definitions(function PRIVATE WORD=\"one\")\n");
  expect_inputs(project, {"local.h", "../a b/far.h", "../other.cpp", "../word.cmake"});
}

TEST_F(FuncInputs, CppFollowsWhatItsScriptsReadAndList) {
  REQUIRE_TOOLCHAIN("cpp");
  const FunctionProject project{"cpp"};
  project.write(".funcignore", "*.log\nVERSION\n");
  project.write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
project(function LANGUAGES CXX)
file(GLOB sources main.cpp ../more/*.cpp)
add_executable(function ${sources})
include(../words.cmake)
target_compile_definitions(function PRIVATE WORDS="${near}${far}")
)");
  project.write("../words.cmake",
                "file(STRINGS VERSION near)\nFILE(READ ${CMAKE_CURRENT_LIST_DIR}/word far)\n");
  project.write("main.cpp", "const char* words = WORDS;\nint main() {}\n");
  project.write("VERSION", "one");
  project.write("../word", "one");
  expect_inputs(project, {"VERSION", "../word"});
  const auto before = succeeding(deploy(project));
  project.write("../more/new.cpp", "const char* more = \"more\";\n");
  EXPECT_NE(succeeding(deploy(project)), before);
}

TEST_F(FuncInputs, RustIncludesIgnoredFilesAndReadsTheManifestsOfLocalCrates) {
  REQUIRE_TOOLCHAIN("rust");
  const FunctionProject project{"rust"};
  project.write(".funcignore", "*.log\n*.txt\n");
  project.write("Cargo.toml", R"(package = {name = "function", edition = "2021"}
dependencies = {shared = {path = "../shared"}}
)");
  project.write("src/main.rs",
                R"(fn main() { println!("{} {}", include_str!("../a b.txt"), shared::WORD) })");
  project.write("a b.txt", "one");
  project.write("../shared/Cargo.toml",
                "[package]\nname = \"shared\"\n[features]\ndefault = [\"one\"]\none = []\nthree = []\n");
  project.write("../shared/src/lib.rs", R"(pub const WORD: bool = cfg!(feature = "three");)");
  expect_inputs(project, {"a b.txt", "../shared/Cargo.toml"});
}

TEST_F(FuncInputs, TypeScriptExtendsAndImportsWhatIsIgnoredOrOutside) {
  REQUIRE_TOOLCHAIN("typescript");
  const FunctionProject project{"typescript"};
  project.write(".funcignore", "*.log\nhidden.ts\nbroken.ts\n");
  project.replace("tsconfig.json", "{", R"({"extends": "../base.json",)");
  project.write("../base.json", R"({"compilerOptions": {"sourceMap": true, "sourceRoot": "one"}})");
  project.write("../words.d.ts", "declare const enum Words { first = \"one\" }\n");
  project.write("src/hidden.ts", "export const word = \"one\";\n");
  project.write("src/broken.ts", "not compiled");
  project.write("src/more.ts", R"(/// <reference path="../../words.d.ts" />
export { word } from "./hidden.js";
export const first = Words.first;
)");
  expect_inputs(project, {"../base.json", "../words.d.ts", "src/hidden.ts"});
}

TEST_F(FuncInputs, NodeRefusesALocalPackageThatWouldBeMissing) {
  REQUIRE_TOOLCHAIN("node");
  const FunctionProject project{"node"};
  project.write("package.json", R"({"dependencies": {"faas-js-runtime": "file:server", "@a/b": "file:b"}})");
  project.write("server/package.json", R"({"name": "faas-js-runtime", "version": "1.2.3"})");
  project.write("b/package.json", R"({"name": "@a/b", "version": "1.0.0"})");
  project.write(".funcignore", "/b\n");
  EXPECT_THAT(deploy(project).err, HasSubstr("the local dependency b is missing, ignored or outside"));
}

TEST_F(FuncInputs, PythonInstallsLocalPackagesAgainWhenTheyChange) {
  REQUIRE_TOOLCHAIN("python");
  const FunctionProject project{"python"};
  project.write(".funcignore", "*.log\n");
  // pip would install hatchling anew for each package of each build. For it, "0" means no isolation.
  const Scratch builders;
  succeeding(run({"python3", "-m", "pip", "install", "--quiet", "--target", builders.path(), "hatchling"}));
  environment.insert({{"PYTHONPATH", builders.path()}, {"PIP_NO_BUILD_ISOLATION", "0"}});
  for (const std::string name : {"near", "far"}) {
    project.write(
        fmt::format("../{}/pyproject.toml", name),
        fmt::format("project = {{name = '{}', version = '1'}}\n"
                    "build-system = {{requires = ['hatchling'], build-backend = 'hatchling.build'}}\n",
                    name));
    project.write(fmt::format("../{0}/{0}/__init__.py", name), "WORD = 'one'\n");
  }
  project.replace("pyproject.toml", "dependencies = [",
                  fmt::format("dependencies = ['near @ {{root:uri}}/../near', 'far @ file://{}/far', ",
                              project.directory().parent_path().string()));
  project.append("pyproject.toml", "[tool.hatch.metadata]\nallow-direct-references = true\n");
  expect_inputs(project, {"../near/near/__init__.py", "../far/far/__init__.py"});
}

TEST_F(FuncInputs, PipReadsItsConstraintsAgainWhenTheyChange) {
  REQUIRE_TOOLCHAIN("python");
  const FunctionProject project{"python"};
  environment["PIP_CONSTRAINT"] = project.write("../constraints.txt", "");
  succeeding(deploy(project));
  project.write("../constraints.txt", "func-python<0.1\n");
  EXPECT_THAT(deploy(project).err, HasSubstr("the dependencies cannot be installed"));
}

TEST_F(FuncInputs, RequiresPythonHoldsForThisMachineAndForTheBase) {
  REQUIRE_TOOLCHAIN("python");
  const FunctionProject project{"python"};
  project.replace("pyproject.toml", ">=3.10", ">=3.10, <3.98");
  base = push_base("3.98.1");
  EXPECT_THAT(deploy(project).err, HasSubstr("has Python 3.98.1, and the function requires >=3.10, <3.98"));
  base = push_base("3.97.0");
  succeeding(deploy(project));

  project.replace("pyproject.toml", ">=3.10, <3.98", "~=3.99.0");
  EXPECT_THAT(deploy(project).err, HasSubstr(R"(fits requires-python "~=3.99.0")"));
  const Scratch programs;
  programs.script("python3.99",
                  R"(if [ "$2" = -c ]; then echo 3 99 1; else echo "3.99 was chosen" >&2; exit 1; fi)");
  environment["PATH"] = fmt::format("{}:{}", search_path(), programs.path().string());
  EXPECT_THAT(deploy(project).err, HasSubstr("3.99 was chosen"));
  project.replace("pyproject.toml", "~=3.99.0", "three");
  EXPECT_THAT(deploy(project).err, HasSubstr(R"(requires-python is "three")"));
}

TEST(FuncRegistry, LeaveToBeInsecureHoldsForOneRegistry) {
  REQUIRE_TOOLCHAIN("go");
  const Scratch scratch;
  const auto keys =
      net::issue_certificate(net::make_authority("unknown"), {.common_name = "a", .hosts = {"localhost"}});
  const Registry::Settings tls{.http = fmt::format("tls: {{certificate: {}, key: {}}}",
                                                   scratch.write("certificate", keys.certificate_pem),
                                                   scratch.write("key", keys.key_pem))};
  const Registry lab{tls};
  const Registry other{tls};
  const FunctionProject project{"go"};
  EnvironmentChanges environment;
  const auto push = [&](Words flags) {
    flags.insert(flags.begin(), {"build", "--push"});
    return project.func(flags, environment);
  };
  const auto is_refused = testing::Field(&Outcome::err, HasSubstr("cannot trust"));

  environment["FUNC_CONFIG_FILE"] =
      scratch.write("config.yaml", fmt::format("{{registry: '{}', registryInsecure: true}}", lab.host()));
  succeeding(push({}));
  EXPECT_THAT(push({"--registry", other.host()}), is_refused);
  environment.clear();

  succeeding(push({"--registry", lab.host() + "/a", "--registry-insecure"}));
  succeeding(push({"--registry", lab.host() + "/b"}));
  EXPECT_THAT(push({"--image", other.host() + "/hello"}), is_refused);
  EXPECT_THAT(push({"--base-image", other.host() + "/base"}), is_refused);
  project.replace("func.yaml", lab.host(), other.host());
  EXPECT_THAT(push({}), is_refused);

  // A fresh checkout has only func.yaml's word, which goes with the registry that it names.
  remove_tree(project.directory() / ".func");
  succeeding(push({}));
  const auto trusting = project.read("func.yaml");
  project.replace("func.yaml", other.host(), lab.host());
  EXPECT_THAT(push({}), is_refused);
  succeeding(project.func({"build"}));
  EXPECT_THAT(project.read("func.yaml"), Not(HasSubstr("registryInsecure")));

  project.write("func.yaml", trusting);
  succeeding(project.func({"build", "--registry", lab.host()}));
  EXPECT_THAT(project.read("func.yaml"), Not(HasSubstr("registryInsecure")));
  EXPECT_THAT(push({}), is_refused);
}

}  // namespace
}  // namespace slipway::test
