#include <fmt/core.h>

#include "slipway/archive/tar_reader.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/oci/registry/pull.hpp"
#include "slipway/oci/registry/push.hpp"
#include "support/function_project.hpp"
#include "support/image_files.hpp"
#include "support/node_fixture.hpp"
#include "support/registry.hpp"

namespace slipway::test {
namespace {

using oci::Platform;
using oci::Reference;
using testing::Contains;
using testing::Key;

const Platform other_platform = Platform::parse(host_architecture() == "arm64" ? "amd64" : "arm64");

oci::Image pull(const std::string& name, const Platform& platform = Platform::host()) {
  return oci::pull(Reference::parse(trim(name)), platform, {}, Deadline{1min});
}

/// The first bytes of each file of an image's last layers.
StringMap files_of(const oci::Image& image, std::size_t layers) {
  StringMap files;
  for (const auto& layer : std::span{image.layers}.last(layers)) {
    const Deadline deadline{1min};
    archive::TarReader reader{layer.blob->open(deadline), "a layer", deadline};
    while (const auto entry = reader.next()) {
      if (entry->type == archive::TarReader::Entry::Type::file) {
        reader.copy_to([&](std::string_view bytes) { files.emplace(entry->path, bytes.substr(0, 100)); });
      }
    }
  }
  return files;
}

std::size_t new_layers(const oci::Image& before, const oci::Image& after) {
  return std::ranges::count_if(after.layers, [&](const oci::Layer& layer) {
    return std::ranges::count(before.layers, layer.diff_id, &oci::Layer::diff_id) == 0;
  });
}

class FuncBuild : public testing::Test {
 protected:
  Outcome push(const FunctionProject& project, Words flags = {}) const {
    flags.insert(flags.begin(), {"build", "--push", "--registry", registry.host()});
    return project.func(flags);
  }
  /// A base that has no interpreter, which matters only to running the image.
  std::string push_base() const {
    auto name = registry.host() + "/base:1";
    oci::push_index(std::array{image_of({"base"}), image_of({"other"}, other_platform)},
                    Reference::parse(name), {}, Deadline{1min});
    return name;
  }
  static Outcome build_if_changed(const FunctionProject& project) {
    return project.func({"deploy", "--dry-run", "--deployer", "raw"});
  }

  Registry registry;
};

TEST_F(FuncBuild, TheSameFilesGiveTheSameImageWithoutSecrets) {
  REQUIRE_TOOLCHAIN("go");
  const FunctionProject plain{"go"};
  const FunctionProject project{"go"};
  project.append("func.yaml", "run: {envs: [{name: A, value: hunter2}]}\nbuild: {builder: pack}\n");
  for (const auto* file : {".env", ".env.local", "notes.secret"}) project.write(file, "hunter2");
  project.write(".funcignore", "*.secret\n");

  const auto built = push(project);
  EXPECT_THAT(built.err, HasSubstr("in place of the pack builder"));
  EXPECT_EQ(succeeding(built), push(plain).out);
  const auto image = pull(built.out);
  EXPECT_THAT(files_of(image, 2), AllOf(Contains(Key("func/go.mod")), Contains(Key("opt/function/program")),
                                        Not(Contains(Key("func/func.yaml")))));
  EXPECT_EQ(text_at(image.config, {"config", "User"}), "1000:1000");
  EXPECT_EQ(text_at(image.config, {"config", "Labels", "middleware-version"}), "v0.22.0");
  EXPECT_THAT(push(project).err, Not(HasSubstr("pushed")));

  std::filesystem::create_symlink("../outside", project.directory() / "link");
  EXPECT_THAT(push(project).err, HasSubstr("the link link leads to ../outside"));
}

TEST_F(FuncBuild, NoEditIsMissedAndALargeFileIsNotPackedAgain) {
  REQUIRE_TOOLCHAIN("go");
  const FunctionProject project{"go"};
  project.write("model.bin", std::string(2 * mebibyte, 'm'));
  project.write("../shared/go.mod", "module example.com/shared\n");
  project.write("../shared/a.go", "package shared\nconst Word = \"one\"\n");
  project.append("go.mod", "require example.com/shared v0.0.0\nreplace example.com/shared => ../shared\n");
  project.write("more.go",
                "package function\nimport \"example.com/shared\"\nfunc init() { println(shared.Word) "
                "}\n/*\nfunc Handle()\n*/\n");
  const auto first = pull(succeeding(push(project)));
  EXPECT_THAT(build_if_changed(project).err, Not(HasSubstr("building")));

  const auto file = project.directory() / "function.go";
  const auto time = last_write_time(file);
  project.replace("function.go", "Hello", "Howdy");
  last_write_time(file, time);
  const auto stale = succeeding(project.func({"deploy", "--dry-run", "--build=false", "--push=false"}));
  const auto edited = succeeding(build_if_changed(project));
  EXPECT_THAT(stale, HasSubstr(first.digest()));
  EXPECT_THAT(edited, Not(HasSubstr(first.digest())));
  EXPECT_EQ(new_layers(first, pull(succeeding(push(project)))), 2U);

  project.replace("../shared/a.go", "one", "two");
  EXPECT_NE(succeeding(build_if_changed(project)), edited);
}

TEST_F(FuncBuild, AGoFunctionMayBeStaticAndAMistakeIsInTheCompilersWords) {
  REQUIRE_TOOLCHAIN("go");
  const FunctionProject project{"go"};
  project.replace("go.mod", "module function", "module example.com/hello/v2");
  project.write("function.go",
                "package function\nimport \"net/http\"\nfunc Handle(http.ResponseWriter, *http.Request) "
                "{\n\tmissing()\n}\n");
  const auto before = project.read("func.yaml");
  const auto failed = push(project);
  EXPECT_EQ(failed.code, 1);
  EXPECT_THAT(failed.err, HasSubstr("./function.go:4:2: undefined: missing"));
  EXPECT_EQ(project.read("func.yaml"), before);
  EXPECT_THAT(registry.stored("hello", "_manifests/tags"), IsEmpty());

  project.replace("function.go", "missing()", "");
  project.write("generate.go", "//go:build ignore\n\npackage main\nfunc New() {}\n");
  succeeding(push(project));
  project.append("function.go", "func New() int { return 0 }\n");
  EXPECT_THAT(push(project).err, HasSubstr("both func New and func Handle"));
}

TEST_F(FuncBuild, AnInterruptAtAnyMomentLeavesAllUsable) {
  REQUIRE_TOOLCHAIN("go");
  const FunctionProject project{"go"};
  for (const auto pause : {40ms, 80ms, 160ms, 320ms, 640ms}) {
    Background build{project.func_command({"build", "--push", "--registry", registry.host()})};
    Deadline{}.pause_for(pause);
    EXPECT_THAT(build.interrupt(), testing::AnyOf(0, 130)) << build.output();
  }
  EXPECT_EQ(succeeding(push(project)), succeeding(push(FunctionProject{"go"})));
}

TEST_F(FuncBuild, PythonKeepsItsDependenciesAndServesOtherPlatformsOnABase) {
  REQUIRE_TOOLCHAIN("python");
  const FunctionProject project{"python"};
  const auto name =
      succeeding(push(project, {"--base-image", push_base(), "--platform", other_platform.to_string()}));
  const auto first = pull(name);
  EXPECT_EQ(new_layers(first, pull(name, other_platform)), 1U);
  EXPECT_EQ(pull(name, other_platform).platform(), other_platform);

  project.replace("function/handler.py", "Hello", "Howdy");
  project.append("pyproject.toml", "# a comment\n");
  project.write("env/pyvenv.cfg", "");
  std::filesystem::create_symlink("/usr/bin/python3", project.directory() / "env/python");
  const auto again = push(project);
  EXPECT_THAT(again.err, Not(HasSubstr("installing")));
  EXPECT_EQ(new_layers(first, pull(succeeding(again))), 1U);

  EXPECT_THAT(push(project, {"--base-image", "local", "--platform", other_platform.to_string()}).err,
              HasSubstr("its base is made of this machine's files"));
  EXPECT_THAT(push(project, {"--base-image", registry.host() + "/absent"}).err, HasSubstr("status 404"));
  project.append("function/handler.py", "def broken(:\n");
  EXPECT_THAT(push(project).err, AllOf(HasSubstr("function/handler.py"), HasSubstr("SyntaxError")));
}

TEST_F(FuncBuild, NativeCodeInADependencyTiesItToThisPlatform) {
  REQUIRE_TOOLCHAIN("python");
  const FunctionProject project{"python"};
  project.replace("pyproject.toml", "dependencies = [", "dependencies = [\"markupsafe==3.0.2\", ");
  EXPECT_THAT(push(project, {"--base-image", push_base(), "--platform", other_platform.to_string()}).err,
              HasSubstr("its dependencies hold native code (markupsafe/"));
}

TEST_F(FuncBuild, NodeTakesLocalPackagesItsStartScriptAndWhatItsInstallWrites) {
  REQUIRE_TOOLCHAIN("node");
  const FunctionProject project{"node"};
  // The server too is local, so that npm fetches nothing.
  project.write("server/package.json", R"({"name": "faas-js-runtime", "version": "1.2.3"})");
  project.write("src/a b.js", "");
  project.write(".npmrc", "fund=false\n");
  project.write("package.json", R"({"dependencies": {"faas-js-runtime": "file:server"},
      "scripts": {"postinstall": "echo $FLAVOR >flavor", "start": "A='b c' faas-js-runtime \"src/a b.js\""}})");
  project.append("func.yaml", "build: {buildEnvs: [{name: FLAVOR, value: mint}]}\n");
  const auto image = pull(succeeding(push(project, {"--base-image", push_base()})));
  EXPECT_EQ(strings_at(image.config, {"config", "Cmd"}).back(), "src/a b.js");
  EXPECT_THAT(strings_at(image.config, {"config", "Env"}), Contains("A=b c"));
  EXPECT_EQ(text_at(image.config, {"config", "Labels", "middleware-version"}), "1.2.3");
  EXPECT_THAT(files_of(image, 1),
              AllOf(Contains(testing::Pair("func/flavor", "mint\n")), Not(Contains(Key("func/.npmrc")))));

  project.replace("func.yaml", "mint", "lime");
  EXPECT_EQ(files_of(pull(succeeding(push(project))), 1).at("func/flavor"), "lime\n");
  project.replace("package.json", "file:server", "file:../server");
  EXPECT_THAT(push(project).err, HasSubstr("the dependency ../server is outside the project"));
}

TEST_F(FuncBuild, VerboseOutputHasNoLineForEachPieceOfAPush) {
  REQUIRE_TOOLCHAIN("go");
  const auto said = push(FunctionProject{"go"}, {"--verbose"}).err;
  EXPECT_THAT(said, HasSubstr("pushing "));
  EXPECT_LT(std::ranges::count(said, '\n'), 40) << said;
}

TEST_F(FuncBuild, TheRegistryOfAThrowawayClusterIsNotSaved) {
  REQUIRE_TOOLCHAIN("go");
  const FunctionProject project{"go"};
  EXPECT_THAT(succeeding(project.func({"build", "--push"}, {{"SLIPWAY_REGISTRY", registry.host()},
                                                            {"FUNC_REGISTRY", registry.host()}})),
              StartsWith(registry.host()));
  EXPECT_EQ(project.setting({"registry"}), "");
}

TEST_F(FuncBuild, TakesDockersCredentialsOrTheFlags) {
  REQUIRE_TOOLCHAIN("go");
  const Registry guarded{{.password = true}};
  const FunctionProject project{"go"};
  const Words words{"build", "--push", "--registry", guarded.host()};
  EXPECT_THAT(project.func(words).err, HasSubstr("status 401"));
  succeeding(project.func(words, {{"FUNC_USERNAME", "ali"}, {"FUNC_PASSWORD", "open sesame"}}));
  const Scratch docker;
  docker.write("config.json",
               fmt::format(R"({{"auths": {{"{}": {{"username": "ali", "password": "open sesame"}}}}}})",
                           guarded.host()));
  succeeding(project.func(words, {{"DOCKER_CONFIG", docker.path()}}));
  succeeding(project.func(words, {{"FUNC_REGISTRY_AUTHFILE", docker / "config.json"}}));
  EXPECT_THAT(project.read("func.yaml"), Not(HasSubstr("sesame")));
}

}  // namespace
}  // namespace slipway::test
