#include "slipway/oci/dockerfile/ignore.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "slipway/base/text/text.hpp"
#include "slipway/base/text/unicode.hpp"

namespace slipway::oci {
namespace {

/// The last parts of the exceptions that have a wildcard before that part.
std::vector<std::string> names_excepted_anywhere(std::string_view rules) {
  std::vector<std::string> names;
  for (const auto line : split(rules, '\n')) {
    if (!trim(line).starts_with('!')) continue;
    const auto pattern = (Path{trim(trim(line).substr(1))} / "").lexically_normal().parent_path();
    if (pattern.parent_path().string().find_first_of("*?[") != std::string::npos ||
        contains(pattern.string(), "**"))
      names.push_back(pattern.filename());
  }
  return names;
}

}  // namespace

std::optional<std::string> ignore_file_for_buildah(const Path& context, const Path& dockerfile) {
  const std::array candidates{Path{dockerfile.string() + ".dockerignore"}, context / ".containerignore",
                              context / ".dockerignore"};
  const auto* file = std::ranges::find_if(candidates, path_exists);
  if (file == candidates.end()) return std::nullopt;
  auto rules = decode_text(read_file(*file));
  const auto names = names_excepted_anywhere(rules);
  std::set<Path> directories;
  namespace fs = std::filesystem;
  for (const auto& entry : names.empty() ? fs::recursive_directory_iterator{}
                                         : fs::recursive_directory_iterator{
                                               context, fs::directory_options::skip_permission_denied}) {
    const auto matches = [&](const std::string& name) {
      return fnmatch(name.c_str(), entry.path().filename().c_str(), 0) == 0;
    };
    if (std::ranges::any_of(names, matches))
      directories.insert(entry.path().parent_path().lexically_relative(context));
  }
  for (const auto& directory : directories) {
    if (!contains(directory.string(), "\n")) rules += "\n!" + (directory / ".slipway-no-such-file").string();
  }
  return rules + "\n";
}

}  // namespace slipway::oci
