#include "slipway/oci/dockerfile/build.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/fs/file_lock.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/oci/dockerfile/buildah.hpp"
#include "slipway/oci/dockerfile/ignore.hpp"
#include "slipway/oci/image_archive.hpp"

namespace slipway::oci {
namespace {

/// Under this lock, no build begins.
constexpr auto turn_to_begin = ".lock";
/// Every build shares this lock while it runs.
constexpr auto running_builds = ".builds";

Path dockerfile_of(const BuildOptions& options) {
  std::error_code absent;
  if (!is_directory(options.context, absent)) {
    throw Error{options.context.string() + " is not a directory",
                "give the directory that the build copies from"};
  }
  if (!options.file.empty()) return options.file;
  for (const auto* name : {"Dockerfile", "Containerfile", "dockerfile"}) {
    if (path_exists(options.context / name)) return options.context / name;
  }
  throw Error{"there is no Dockerfile in " + options.context.string(),
              "give its directory, or name the file"};
}

FileLock await_lock(const char* file, const Progress& progress, const Deadline& deadline) {
  return FileLock::acquire(Buildah::directory() / file, {}, deadline,
                           [&] { progress.step("waiting for another build"); });
}

/// Gives buildah those of the store's images that the build may name, and takes back those that have left the
/// store.
void lend_bases(const Buildah& buildah, const Store& store, std::string_view mentions,
                const Deadline& deadline) {
  const auto note = Buildah::directory() / "lent.json";
  const auto before =
      path_exists(note) ? strings_at(parse_json(read_file(note)), {}) : std::vector<std::string>{};
  // Asked each time, since a pull may have moved a name.
  const auto present = "\n" + buildah.run({"images", "--no-trunc", "--format={{.Name}}:{{.Tag}} {{.ID}}"});
  const auto stored = store.list();
  std::vector<std::string> lent;
  std::vector<Reference> missing;
  for (const auto& each : stored) {
    const auto name = each.name.to_string();
    const bool is_mentioned =
        !each.name.tag.empty() && contains(mentions, Path{each.name.repository}.filename().string());
    if (is_mentioned || std::ranges::count(before, name) > 0) lent.push_back(name);
    if (is_mentioned && !contains(present, fmt::format("\n{} {}", name, each.id())))
      missing.push_back(each.name);
  }
  for (const auto& name : before) {
    if (std::ranges::count(lent, name) == 0 && contains(present, "\n" + name + " "))
      buildah.run({"rmi", "--force", name});
  }
  write_file(note, to_json(to_json_array(lent)));
  for (const auto& name : missing) {
    const TempDir scratch{Buildah::directory() / "tmp"};
    const auto image = store.get(name);
    const auto archive = open_file(scratch.path() / "base.tar", O_WRONLY | O_CREAT);
    write_image_archive(
        {&image, 1}, [&](std::string_view bytes) { write_all(archive.get(), bytes); }, deadline);
    buildah.run(
        {"pull", "--quiet", Buildah::policy_flag(), "oci-archive:" + (scratch.path() / "base.tar").string()});
  }
}

/// The build counts as running while it holds the result. buildah's names can mirror only one store at a
/// time, so the builds of different state directories take turns.
FileLock begin_build(const Buildah& buildah, const Store& store, std::string_view mentions,
                     const Progress& progress, const Deadline& deadline) {
  const auto turn = await_lock(turn_to_begin, progress, deadline);
  const auto lender = Buildah::directory() / "lender";
  if (const auto own = state_directory().string(); !path_exists(lender) || read_file(lender) != own) {
    await_lock(running_builds, progress, deadline);
    write_file(lender, own);
  }
  lend_bases(buildah, store, mentions, deadline);
  return FileLock::share(Buildah::directory() / running_builds);
}

/// Docker's format keeps SHELL and HEALTHCHECK. A chroot needs neither cgroups nor a network plugin.
std::vector<std::string> build_arguments(const BuildOptions& options, const Path& file, const Path& id_file) {
  std::vector<std::string> words{"build",
                                 "--layers",
                                 "--format=docker",
                                 "--isolation=chroot",
                                 "--force-rm",
                                 Buildah::policy_flag(),
                                 "--iidfile=" + id_file.string(),
                                 "--file=" + absolute(file).string()};
  // By default buildah asks for more than a container or a user may have.
  for (const auto& [name, resource] : {std::pair{"nofile", RLIMIT_NOFILE}, {"nproc", RLIMIT_NPROC}}) {
    rlimit limit{};
    getrlimit(resource, &limit);
    words.push_back(fmt::format("--ulimit={0}={1}:{1}", name, std::min<rlim_t>(limit.rlim_max, 1U << 20U)));
  }
  for (const auto& each : options.arguments) words.push_back("--build-arg=" + each);
  if (!options.target.empty()) words.push_back("--target=" + options.target);
  if (options.platform) words.push_back("--platform=" + options.platform->to_string());
  words.insert(words.end(), options.more_flags.begin(), options.more_flags.end());
  words.push_back(absolute(options.context));
  return words;
}

}  // namespace

Image build_dockerfile(const BuildOptions& options, const Store& store, const Deadline& deadline) {
  const auto file = dockerfile_of(options);
  auto mentions = read_file(file) + join(options.more_flags, " ");
  for (const auto& each : options.arguments)
    mentions += " " + (contains(each, "=") ? each : env(each).value_or(""));
  const Buildah buildah{options.progress, deadline};
  const auto running = begin_build(buildah, store, mentions, options.progress, deadline);

  const TempDir scratch{Buildah::directory() / "tmp"};
  auto arguments = build_arguments(options, file, scratch.path() / "id");
  if (const auto rules = ignore_file_for_buildah(options.context, file)) {
    write_file(scratch.path() / "ignore", *rules);
    arguments.insert(arguments.begin() + 1, "--ignorefile=" + (scratch.path() / "ignore").string());
  }
  options.progress.status("building");
  buildah.run_aloud(arguments, options.on_line);
  const std::string id{trim(read_file(scratch.path() / "id"))};
  for (const auto& each : store.list()) {
    if (const auto same = each.id() == id ? store.find(each.name) : std::nullopt; same && same->id() == id)
      return same->image;
  }
  options.progress.status("copying the image from buildah");
  const auto archive = scratch.path() / "image.tar";
  buildah.run({"push", "--quiet", Buildah::policy_flag(), id, "docker-archive:" + archive.string()});
  return read_image_archive(open_file(archive, O_RDONLY).get(), "buildah's image",
                            options.platform.value_or(Platform::host()), options.progress, deadline)
      .at(0)
      .image;
}

void clear_build_cache(const Progress& progress, const Deadline& deadline) {
  if (!path_exists(Buildah::directory())) return;
  const Buildah buildah{progress, deadline};
  const auto turn = await_lock(turn_to_begin, progress, deadline);
  await_lock(running_builds, progress, deadline);
  remove_tree(Buildah::directory() / "lent.json");
  buildah.run({"rm", "--all"});
  buildah.run({"rmi", "--all", "--force"});
  remove_tree(Buildah::directory() / "tmp");
}

}  // namespace slipway::oci
