#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/error.hpp"
#include "slipway/base/process/process.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/components/sources.hpp"

namespace slipway::components {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

class Apt {
 public:
  Apt(Path directory, const Deadline& deadline) : directory_{std::move(directory)}, deadline_{deadline} {
    make_private_directories(directory_);
  }

  void refresh_lists_in(const Path& lists) {
    make_private_directories(lists / "partial");
    options_.insert(options_.end(),
                    {"-o", "Dir::State::Lists=" + lists.string(), "-o", "Dir::Cache=" + directory_.string()});
    run({"update"});
  }

  /// Has apt see nothing but this suite of a mirror of Debian.
  void turn_to_suite(const std::string& mirror, std::string_view suite) {
    const auto list = directory_ / "sources.list";
    // Mirrors lag, and the lists of these suites expire within a week. An old list can do no worse than offer
    // a release that is still later than the one that would run in its place.
    write_file(list, fmt::format("deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg "
                                 "check-valid-until=no] {} {} main\n",
                                 mirror, suite));
    for (const std::string& option :
         {"Dir::Etc::SourceList=" + list.string(), "Dir::Etc::SourceParts=/dev/null"s,
          "Dir::State::status=/dev/null"s, "APT::Default-Release="s, "Acquire::Languages=none"s}) {
      options_.insert(options_.end(), {"-o", option});
    }
    refresh_lists_in(directory_ / "lists");
  }

  /// Where the host gets the packages of this suite.
  std::string mirror_of(std::string_view suite) const {
    const auto sources = run({"indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)"});
    for (const auto line : split(sources, '\n')) {
      if (const auto source = cut(line, " "); source.before == suite) return std::string{source.after};
    }
    throw Error{fmt::format("apt has no source for {}", suite)};
  }

  Version release_of(std::string_view package) const {
    const auto line =
        run({"download", "--print-uris", std::string{package}});  // 'URL' NAME_VERSION_ARCH.deb ...
    const auto release = Version::find_in(cut(cut(line, "' ").after, "_").after);
    if (!release) throw Error{fmt::format("apt knows no release of {}", package)};
    return *release;
  }

  /// Those that an install would add.
  std::vector<std::string> libraries_for(std::string_view package) const {
    std::vector<std::string> libraries;
    const auto plan = run({"install", "--simulate", "--no-install-recommends", std::string{package}});
    for (const auto line : split(plan, '\n')) {
      if (line.starts_with("Inst lib")) libraries.emplace_back(split(line, ' ').at(1));
    }
    return libraries;
  }

  /// Returns the directory that holds their files. apt checks each package against the signed lists.
  Path unpack(std::string_view package, std::vector<std::string> others = {}) const {
    others.insert(others.begin(), {"download", std::string{package}});
    run(others);
    auto unpacked = directory_ / "unpacked";
    for (const auto& file : list_directory(directory_)) {
      if (file.extension() == ".deb")
        run_checked({.arguments = {"dpkg-deb", "--extract", file, unpacked}}, deadline_);
    }
    return unpacked;
  }

 private:
  std::string run(const std::vector<std::string>& arguments) const {
    Command command{.arguments = options_, .environment = {{"LC_ALL", "C"}}, .directory = directory_};
    command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
    return run_checked(command, deadline_).output;
  }

  Path directory_;
  const Deadline& deadline_;
  std::vector<std::string> options_{"apt-get", "--quiet", "-o", "Debug::NoLocking=1"};
};

/// What the catalog calls a program of this package. Nothing if it has no use for it.
std::optional<std::string> catalog_name_of(const std::string& file, const Program& wanted) {
  for (const auto& program : catalog()) {
    if (program.debian_package == wanted.debian_package && std::ranges::count(program.files(), file) > 0)
      return file;
  }
  return file == wanted.debian_name ? std::optional{wanted.files()[0]} : std::nullopt;
}

void take_files(const Path& unpacked, const FetchRequest& request) try {
  for (const auto& entry : fs::recursive_directory_iterator{unpacked}) {
    const auto name = entry.path().filename().string();
    if (!entry.is_regular_file()) continue;
    if (name.starts_with("lib") && contains(name, ".so.")) {
      make_private_directories(request.directory / "lib");
      copy_path(entry, request.directory / "lib" / name);
    } else if (!entry.is_symlink() &&
               is_one_of(entry.path().parent_path().filename().string(), {"bin", "sbin"})) {
      if (const auto own_name = catalog_name_of(name, request.program))
        copy_path(entry, request.directory / *own_name);
    }
  }
} catch (const fs::filesystem_error& problem) {
  throw Error{fmt::format("cannot unpack {}: {}", request.program.debian_package, problem.what())};
}

/// Such as "bookworm". Throws `Error` on any other distribution.
std::string own_debian_suite() {
  const auto facts = "\n" + read_file("/etc/os-release");
  if (!contains(facts, "\nID=debian\n")) throw Error{"this is not Debian"};
  return std::string{cut(cut(facts, "\nVERSION_CODENAME=").after, "\n").before};
}

}  // namespace

void fetch_from_debian(const FetchRequest& request, const Path& lists, const Deadline& deadline) {
  const auto package = request.program.debian_package;
  Apt apt{request.directory / "packages", deadline};
  const auto with_any_lists = [&](const auto& ask) {
    try {
      return ask();
    } catch (const Error&) {
      apt.refresh_lists_in(lists);
      return ask();
    }
  };
  request.begin(with_any_lists([&] { return apt.release_of(package); }), "the distribution's packages");
  take_files(with_any_lists([&] { return apt.unpack(package, apt.libraries_for(package)); }), request);
}

void fetch_from_later_debian(const FetchRequest& request, const Deadline& deadline) {
  const auto package = request.program.debian_package;
  const auto mirror = Apt{request.directory, deadline}.mirror_of(own_debian_suite());
  for (const std::string suite : {"stable", "testing"}) {
    Apt apt{request.directory / suite, deadline};
    apt.turn_to_suite(mirror, suite);
    const auto release = apt.release_of(package);
    if (suite == "stable" && !request.wanted.admits(release)) continue;
    request.begin(release, "Debian " + suite);
    return take_files(apt.unpack(package), request);
  }
}

}  // namespace slipway::components
