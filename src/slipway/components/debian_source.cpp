#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/error.hpp"
#include "slipway/base/process/process.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/components/sources.hpp"

namespace slipway::components {
namespace {

namespace fs = std::filesystem;

class Apt {
 public:
  Apt(Path directory, const Deadline& deadline) : directory_{std::move(directory)}, deadline_{deadline} {}

  void refresh_lists_in(const Path& lists) {
    make_private_directories(lists / "partial");
    options_.insert(options_.end(),
                    {"-o", "Dir::State::Lists=" + lists.string(), "-o", "Dir::Cache=" + directory_.string()});
    run({"update"});
  }

  /// Also gets the libraries that an install would add. apt checks each file against the signed lists.
  void download(std::string_view package) const {
    std::vector<std::string> arguments{"download", std::string{package}};
    const auto plan = run({"install", "--simulate", "--no-install-recommends", std::string{package}});
    for (const auto line : split(plan, '\n')) {
      if (line.starts_with("Inst lib")) arguments.emplace_back(split(line, ' ').at(1));
    }
    run(arguments);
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

void take_files(const Path& unpacked, const FetchRequest& request) {
  const auto& program = request.program;
  const auto files = program.files();
  for (const auto& entry : fs::recursive_directory_iterator{unpacked}) {
    const auto name = entry.path().filename().string();
    if (!entry.is_regular_file()) continue;
    if (name.starts_with("lib") && contains(name, ".so.")) {
      make_private_directories(request.directory / "lib");
      copy_path(entry, request.directory / "lib" / name);
    } else if (!entry.is_symlink() &&
               is_one_of(entry.path().parent_path().filename().string(), {"bin", "sbin"})) {
      const auto own_name = name == program.debian_package ? files[0] : name;
      if (std::ranges::count(files, own_name) > 0) copy_path(entry, request.directory / own_name);
    }
  }
}

}  // namespace

void fetch_from_debian(const FetchRequest& request, const Path& lists, const Deadline& deadline) {
  const auto packages = request.directory / "packages";
  make_private_directories(packages);
  Apt apt{packages, deadline};
  try {
    apt.download(request.program.debian_package);
  } catch (const Error&) {
    apt.refresh_lists_in(lists);
    apt.download(request.program.debian_package);
  }

  const auto unpacked = packages / "unpacked";
  for (const auto& file : list_directory(packages)) {
    if (file.extension() == ".deb") {
      run_checked({.arguments = {"dpkg-deb", "--extract", file, unpacked}}, deadline);
    }
  }
  try {
    take_files(unpacked, request);
  } catch (const fs::filesystem_error& problem) {
    throw Error{fmt::format("cannot unpack {}: {}", request.program.debian_package, problem.what())};
  }
}

}  // namespace slipway::components
