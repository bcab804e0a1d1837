#include <fmt/core.h>

#include "slipway/base/text/text.hpp"
#include "slipway/cli/shims/stand_ins.hpp"

namespace slipway::cli {
namespace {

using Words = std::vector<std::string>;

/// Leaves out the flags that say what Slipway does anyway.
Words without_needless_flags(std::span<const std::string> words) {
  Words kept;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const auto flag = cut(words[index], "=");
    if (is_one_of(flag.before, {"--load", "--rm", "--force-rm", "--layers"})) continue;
    const bool has_next = !flag.found && index + 1 < words.size();
    const auto value = has_next ? std::string_view{words[index + 1]} : flag.after;
    if (is_one_of(flag.before, {"--progress", "--builder", "--cache-from", "--cache-to"}) ||
        (is_one_of(flag.before, {"--provenance", "--sbom"}) && value == "false") ||
        (flag.before == "--network" && is_one_of(value, {"host", "default"})) ||
        (is_one_of(flag.before, {"-o", "--output"}) && value == "type=docker")) {
      index += has_next ? 1 : 0;
      continue;
    }
    if (is_one_of(flag.before, {"-o", "--output"})) {
      throw Error{fmt::format("Slipway has no \"docker build --output {}\"", value),
                  "build into the local store, and then use push or save"};
    }
    kept.push_back(words[index]);
  }
  return kept;
}

Words preceded_by(Words start, std::span<const std::string> rest) {
  start.insert(start.end(), rest.begin(), rest.end());
  return start;
}

Words translate_load(std::span<const std::string> flags) {
  if (flags.size() == 2 && is_one_of(flags[0], {"-i", "--input"}))
    return {"image", "load", "--local", flags[1]};
  if (flags.size() == 1 && flags[0].starts_with("--input="))
    return {"image", "load", "--local", std::string{cut(flags[0], "=").after}};
  return preceded_by({"image", "load", "--local", "-"}, flags);
}

}  // namespace

std::vector<std::string> translate_docker(std::span<const std::string> words) {
  if (words.empty() || is_one_of(words[0], {"--help", "-h", "help"})) return {"image", "--help"};
  const bool has_group =
      words.size() > 1 && (words[0] == "image" || (words[0] == "buildx" && words[1] == "build"));
  const auto& command = words[has_group ? 1 : 0];
  const auto rest = words.subspan(has_group ? 2 : 1);
  if (command == "build") return preceded_by({"image", "build"}, without_needless_flags(rest));
  if (command == "load") return translate_load(rest);
  if (is_one_of(command, {"pull", "push", "save", "tag"})) {
    auto same = preceded_by({"image", command}, rest);
    std::erase_if(same, [](const std::string& each) { return is_one_of(each, {"-q", "--quiet"}); });
    return same;
  }
  if (is_one_of(command, {"version", "--version", "-v"})) return {"version"};
  if (command == "images" || (has_group && is_one_of(command, {"ls", "list"})))
    return preceded_by({"image", "list", "--local"}, rest);
  if (command == "rmi" || (has_group && command == "rm")) {
    auto removal = preceded_by({"image", "remove", "--local"}, rest);
    std::ranges::replace(removal, std::string{"-f"}, std::string{"--force"});
    return removal;
  }
  const StringMap others{
      {"exec", "in a node, run a command with: slipway cluster node exec CLUSTER NODE -- COMMAND"},
      {"run", "run the image as a pod, after: slipway image load IMAGE --cluster NAME"},
      {"login", "Slipway reads the credentials that docker login or podman login has stored"},
      {"buildx", "build for one platform at a time, with: build --platform OS/ARCH"}};
  const auto other = others.find(command);
  throw Error{
      fmt::format("Slipway has no \"docker {}\"", join(words.first(has_group ? 2 : 1), " ")),
      other != others.end() ? other->second : "it has build, push, pull, tag, save, load, images and rmi"};
}

}  // namespace slipway::cli
