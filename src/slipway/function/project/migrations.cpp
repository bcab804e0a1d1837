#include "slipway/function/project/migrations.hpp"

#include <algorithm>
#include <array>

#include "slipway/base/duration.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/project/schema.hpp"

namespace slipway::function {
namespace {

using document::YamlEditor;
using document::YamlPath;
using Version = std::array<std::int64_t, 3>;

/// Zero if there is none.
Version parse_version(std::string_view text) {
  const auto parts = split(text.substr(text.starts_with('v') ? 1 : 0), '.');
  Version version{};
  for (std::size_t index = 0; index < std::min(parts.size(), version.size()); ++index) {
    version[index] = parse_integer(parts[index]).value_or(0);
  }
  return version;
}

void set(YamlEditor& file, JsonPath path, Json value) {
  auto wanted = file.value();
  set_at(wanted, path, std::move(value));
  file.assign(in_usual_order(wanted));
}

void erase(YamlEditor& file, JsonPath path) {
  auto wanted = file.value();
  if (erase_at(wanted, path)) file.assign(wanted);
}

bool has(const YamlEditor& file, JsonPath path) {
  return find_at(file.value(), path) != nullptr;
}

void add_creation_time(YamlEditor& file) {
  if (has(file, {"name"}) && has(file, {"runtime"}) && !has(file, {"created"})) {
    set(file, {"created"}, Json(format_timestamp(std::chrono::system_clock::now())));
  }
}

/// `builder` used to name an image.
void name_builder_images(YamlEditor& file) {
  const auto image = text_at(file.value(), {"builder"});
  if (is_one_of(image, {"", "pack", "s2i", "host"})) return;
  erase(file, {"builder"});
  if (!is_one_of(image, {"default", "gcr.io/paketo-buildpacks/builder:base"})) {
    set(file, {"builderImages", "pack"}, Json(image));
  }
}

void rename_version(YamlEditor& file) {
  if (has(file, {"version"}) && !has(file, {"specVersion"})) file.move({"version"}, {"specVersion"});
}

void group_into_sections(YamlEditor& file) {
  const auto move = [&](const char* section, std::initializer_list<const char*> keys) {
    for (const auto* key : keys) {
      if (has(file, {key}) && !has(file, {section, key})) file.move({key}, {section, key});
    }
  };
  if (value_at(file.value(), {"build"}).is_string()) erase(file, {"build"});  // it said "local" or "git"
  move("build", {"git", "builderImages", "buildpacks", "builder", "buildEnvs"});
  move("run", {"volumes", "envs"});
  move("deploy", {"annotations", "options", "labels", "healthEndpoints"});
  const auto namespace_name = text_at(file.value(), {"namespace"});
  if (!namespace_name.empty() && !has(file, {"deploy", "namespace"})) {
    set(file, {"deploy", "namespace"}, Json(namespace_name));
  }
}

void flatten_invocation(YamlEditor& file) {
  const auto format = text_at(file.value(), {"invocation", "format"});
  erase(file, {"invocation"});
  if (!is_one_of(format, {"", "http"})) set(file, {"invoke"}, Json(format));
}

void respell_claims(YamlEditor& file) {
  const auto value = file.value();
  std::size_t index = 0;
  for (const auto& volume : items_at(value, {"run", "volumes"})) {
    if (find_at(volume, {"presistentVolumeClaim"}) != nullptr &&
        find_at(volume, {"persistentVolumeClaim"}) == nullptr) {
      file.move({"run", "volumes", index, "presistentVolumeClaim"},
                {"run", "volumes", index, "persistentVolumeClaim"});
    }
    ++index;
  }
}

YamlPath below(YamlPath path, YamlPath::value_type step) {
  path.push_back(std::move(step));
  return path;
}

void correct_letter_case(YamlEditor& file, const Json& value, const Field& field, const YamlPath& path) {
  std::size_t index = 0;
  for (const auto& element : items_at(value, {})) {
    correct_letter_case(file, element, field, below(path, index++));
  }
  for (const auto& member : field.members) {
    const auto& written = members_at(value, {});
    const auto* found = written.find(member.key);
    if (found == written.end()) {
      found = std::ranges::find_if(
          written, [&](const auto& each) { return to_lower(each.key()) == to_lower(member.key); });
      if (found == written.end()) continue;
      file.move(below(path, std::string{found->key()}), below(path, std::string{member.key}));
    }
    correct_letter_case(file, found->value(), member, below(path, std::string{member.key}));
  }
}

}  // namespace

void migrate(YamlEditor& file) {
  struct Step {
    Version version;
    void (*run)(YamlEditor&);
  };
  static constexpr std::array steps{
      Step{{0, 19, 0}, add_creation_time},  Step{{0, 23, 0}, name_builder_images},
      Step{{0, 25, 0}, rename_version},     Step{{0, 34, 0}, group_into_sections},
      Step{{0, 35, 0}, flatten_invocation}, Step{{0, 36, 0}, respell_claims}};
  if (!file.value().is_object()) return;
  correct_letter_case(file, Json(file.value()), func_yaml_schema(), {});

  const auto& stated = value_at(file.value(), {"specVersion"});
  const auto version = parse_version(text_at(stated, {}));
  const bool is_ill_formed = version == Version{} && !stated.is_null() && stated != "" && stated != "0.0.0";
  if (is_ill_formed || version >= parse_version(current_spec_version)) return;
  for (const auto& step : steps) {
    if (version < step.version) step.run(file);
  }
  set(file, {"specVersion"}, Json(current_spec_version));
}

bool is_newer_than_known(std::string_view spec_version) {
  return parse_version(spec_version) > parse_version(current_spec_version);
}

}  // namespace slipway::function
