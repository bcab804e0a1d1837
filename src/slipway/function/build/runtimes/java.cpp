// Quarkus and Spring Boot, with Maven.

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/build/runtime.hpp"
#include "slipway/oci/pack/base_files.hpp"

namespace slipway::function {
namespace {

constexpr auto image_java = "/opt/java";

/// The rest of the line after `label`.
std::string line_after(std::string_view text, std::string_view label) {
  return std::string{trim(cut(cut(text, label).after, "\n").before)};
}

/// An application as files, where an edit leaves its libraries alone.
struct JavaApplication {
  Path directory;
  /// Relative.
  Path libraries;
  /// For `java`, in the directory.
  std::vector<std::string> arguments;
};

class JavaRuntime : public Runtime {
 public:
  explicit JavaRuntime(const BuildContext& context) : context_{context} {}

  /// Temurin keeps images of the long-term releases alone.
  std::string usual_base() override {
    const auto version = line_after(facts_, "Java version:");
    const auto major = parse_integer(version.substr(0, version.find_first_of(".,-"))).value_or(0);
    int release = 17;
    while (release < major) release += 4;
    return fmt::format("eclipse-temurin:{}-jre", release);
  }

  std::vector<Part> local_base() override {
    const auto files = [this] {
      context_.progress().step("packing this machine's Java");
      const auto parts = parts_of_runtime();
      std::vector<Path> sources;
      for (const auto& part : parts) sources.push_back(home_ / part);
      // Java's own libraries find each other only once they are loaded, so no one is warned.
      auto tree = oci::libraries_in_place(sources, {}, context_.deadline(), home_);
      for (const auto& part : parts) tree.add_from_host(image_java / part, home_ / part);
      return tree;
    };
    return {{fmt::format("java {} {}", file_signature(home_ / "lib/modules"), host_libraries_signature()),
             files, true}};
  }

  Product build(const oci::Platform&, bool on_pulled_base) override {
    const auto& [directory, libraries, arguments] = application();
    const Sources jars{directory / libraries, IgnoreRules{{}}};
    std::string key = "jars " + libraries.string();
    for (const auto& jar : jars.entries()) {
      if (jar.type == Sources::Entry::Type::file)
        key += jar.path.string() + sha256_hex(read_file(jars.directory() / jar.path));
    }
    auto dependencies = part_from_host(image_directory / libraries, jars.directory());
    dependencies.key = key;
    dependencies.is_shared = true;
    Product product{.dependencies = {dependencies},
                    .files = Sources{directory, IgnoreRules{{"/" + libraries.string()}}},
                    .command = {on_pulled_base ? "java" : image_java / Path{"bin/java"}}};
    product.command.insert(product.command.end(), arguments.begin(), arguments.end());
    return product;
  }

  Command build_for_local_run() override {
    Command local{.arguments = application().arguments,
                  .directory = context_.copy_of({application().directory, IgnoreRules{{}}}, "running")};
    local.arguments.insert(local.arguments.begin(), home_ / "bin/java");
    return local;
  }

 private:
  /// Links are followed, since distributions keep the configuration in /etc.
  std::vector<Path> parts_of_runtime() const {
    std::vector<Path> parts{"bin/java"};
    for (const auto* folder : {"conf", "lib"}) {
      for (const auto& entry : std::filesystem::recursive_directory_iterator{home_ / folder}) {
        std::error_code unreadable;
        const bool is_for_tools =
            is_one_of(entry.path().filename().string(), {"src.zip", "ct.sym", "jmxremote.password"});
        if (entry.is_regular_file(unreadable) && !is_for_tools)
          parts.push_back(entry.path().lexically_relative(home_));
      }
    }
    return parts;
  }

  const JavaApplication& application() {
    if (application_) return *application_;
    if (context_.read("pom.xml").empty()) {
      throw Error{fmt::format("a {} function is built with Maven, and the project has no pom.xml",
                              context_.function().runtime),
                  "for another build tool, give the project a Dockerfile"};
    }
    context_.note_input({home_directory() / ".m2/settings.xml"});
    const auto copy = context_.copy_of(context_.sources(), "maven");
    context_.run(
        {.arguments = {"mvn", "--batch-mode", "--quiet", "-Dmaven.test.skip", "-Dstyle.color=never",
                       "-Dproject.build.outputTimestamp=1980-02-01T00:00:00Z", "-Dquarkus.analytics.disabled",
                       "-Dquarkus.package.jar.type=fast-jar", "package"},
         .environment = {{"MAVEN_OPTS",
                          "-Djansi.noreset=true " + context_.variable("MAVEN_OPTS").value_or("")}},
         .directory = copy},
        "the function does not compile");
    return application_.emplace(context_.function().runtime == "quarkus" ? quarkus_in(copy / "target")
                                                                         : spring_in(copy / "target"));
  }

  static JavaApplication quarkus_in(const Path& target) {
    if (!path_exists(target / "quarkus-app/quarkus-run.jar")) {
      throw Error{"Maven made no target/quarkus-app",
                  "run the goal build of quarkus-maven-plugin in pom.xml"};
    }
    return {target / "quarkus-app",
            "lib",
            {"-Dquarkus.http.host=${LISTEN_HOST:0.0.0.0}", "-Dquarkus.http.port=${PORT:8080}", "-jar",
             "quarkus-run.jar"}};
  }

  JavaApplication spring_in(const Path& target) const {
    const auto directory = target / "unpacked";
    for (const auto& jar : list_directory(target)) {
      if (jar.extension() != ".jar") continue;
      remove_tree(directory);
      make_private_directories(directory);
      context_.run({.arguments = {home_ / "bin/jar", "xf", jar}, .directory = directory},
                   "the application cannot be unpacked");
      if (!path_exists(directory / "BOOT-INF/lib")) continue;
      return {directory,
              "BOOT-INF/lib",
              {"-Dserver.address=${LISTEN_HOST:0.0.0.0}", "-Dserver.port=${PORT:8080}", "-cp", ".",
               line_after(read_file(directory / "META-INF/MANIFEST.MF"), "Main-Class:")}};
    }
    throw Error{"Maven made no executable jar in target",
                "run the goal repackage of spring-boot-maven-plugin in pom.xml"};
  }

  const BuildContext& context_;
  const std::string facts_ =
      context_.run({.arguments = {"mvn", "--batch-mode", "--version"}}, "Maven does not run");
  const Path home_ = line_after(facts_, "runtime:");

  std::optional<JavaApplication> application_;
};

}  // namespace

std::unique_ptr<Runtime> make_java_runtime(const BuildContext& context) {
  return std::make_unique<JavaRuntime>(context);
}

}  // namespace slipway::function
