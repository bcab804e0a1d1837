#include "slipway/function/build.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/build_info.hpp"
#include "slipway/base/digest.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/text.hpp"
#include "slipway/function/image_maker.hpp"

// A build leaves a record of its inputs and its images, so that the next can tell whether it is needed. A
// record that is lost or damaged costs one build.
namespace slipway::function {
namespace {

Path record_file(const Project& project) {
  return project.work_directory() / "build.json";
}

Json read_record(const Project& project) {
  return path_exists(record_file(project)) ? parse_json_or_null(read_file(record_file(project))) : Json{};
}

std::optional<Build> from_record(const Json& record, const BuildOptions& options) try {
  Build found{.name = text_at(record, {"name"}), .time = parse_timestamp(text_at(record, {"time"}))};
  for (const auto& each : items_at(record, {"images"})) {
    const auto image = StoredImage::from_json(each);
    if (!std::ranges::all_of(image.layers, &StoredLayer::is_there)) return std::nullopt;
    found.images.push_back(image.open(options.base_access, options.progress));
  }
  return found.digest() == text_at(record, {"digest"}) ? std::optional{found} : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

std::string signature_of_others(const std::vector<std::string>& paths) {
  std::string signature;
  for (const Path path : paths) {
    signature += is_directory(path) ? Sources{path, IgnoreRules::of_project(path)}.fingerprint()
                                    : file_signature(path);
  }
  return sha256_hex(signature);
}

std::string signature_of_inputs(const Workshop& workshop, const BuildOptions& options) {
  const auto& function = workshop.function();
  const auto& language = language_of(function);
  std::vector<std::string> facts{
      std::string{version()},
      workshop.project(),
      workshop.sources().fingerprint(),
      workshop.settings(),
      function.runtime,
      function.invoke,
      function.build.base_image,
      fmt::format("{} {}", options.packing == oci::Packing::gzip, options.timestamp)};
  for (const auto& tool : language.tools) facts.push_back(file_signature(find_program(tool).value_or("")));
  std::set platforms(options.platforms.begin(), options.platforms.end());
  platforms.insert(options.more_platforms.begin(), options.more_platforms.end());
  for (const auto& platform : platforms) facts.push_back(platform.to_string());
  return sha256_hex(to_json(to_json_array(facts)));
}

void require_host_builder(const Function& function) {
  const auto& settings = function.build;
  if (settings.builder == "host" || settings.for_other_builders.empty()) return;
  throw Error{fmt::format("func.yaml sets {}, and Slipway runs no buildpacks or builder images",
                          join(settings.for_other_builders, " and ")),
              "to build with this machine's toolchain all the same, add: --builder host"};
}

Json build_anew(Workshop& workshop, const Store& own_layers, const BuildOptions& options) {
  const auto& function = workshop.function();
  if (is_one_of(function.build.builder, {"pack", "s2i"})) {
    options.progress.notice(fmt::format("building with this machine's toolchain in place of the {} builder",
                                        function.build.builder));
  }
  options.progress.step("building " + function.name);
  auto inputs = signature_of_inputs(workshop, options);
  auto made = make_images(workshop, own_layers, options);
  // A tool may have written its lock file, or the user saved again.
  if (workshop.rescan()) {
    inputs = signature_of_inputs(workshop, options);
    made = make_images(workshop, own_layers, options);
  }

  JsonArray images;
  std::set<Path> used;
  Build opened;
  for (const auto& image : made.images) {
    images.push_back(image.to_json());
    opened.images.push_back(image.open(options.base_access, {}));
    for (const auto& layer : image.layers) used.insert(layer.file.parent_path());
  }
  own_layers.keep_only(used);
  const std::vector<std::string> others(made.other_inputs.begin(), made.other_inputs.end());
  return JsonObject{{"inputs", inputs},
                    {"otherPaths", to_json_array(others)},
                    {"otherInputs", signature_of_others(others)},
                    {"digest", opened.digest()},
                    {"time", format_timestamp(std::chrono::system_clock::now())},
                    {"images", images}};
}

}  // namespace

std::string Build::digest() const {
  return images.size() == 1 ? images.front().digest() : oci::make_index(images).descriptor().digest;
}

Build build(const Project& project, const BuildOptions& options, const Deadline& deadline) {
  language_of(project.function());
  require_host_builder(project.function());
  Workshop workshop{project, options.progress, deadline};
  const auto previous = read_record(project);
  const bool is_current =
      options.only_if_changed && text_at(previous, {"inputs"}) == signature_of_inputs(workshop, options) &&
      text_at(previous, {"otherInputs"}) == signature_of_others(strings_at(previous, {"otherPaths"}));
  auto result = is_current ? from_record(previous, options) : std::nullopt;

  auto record = previous;
  if (!result) {
    record = build_anew(workshop, Store{project.work_directory() / "layers"}, options);
    if (text_at(record, {"digest"}) == text_at(previous, {"digest"})) {
      set_at(record, {"time"}, value_at(previous, {"time"}));
    }
    result = from_record(record, options);
    if (!result) throw Error{"the cache changed during the build", "try again"};
    result->is_new = true;
  }
  result->name = options.name;
  set_at(record, {"name"}, Json(options.name));
  if (record != previous) write_file(record_file(project), to_json(record));
  return *result;
}

std::optional<Build> last_build(const Project& project, const BuildOptions& options) {
  return path_exists(project.directory() / ".func") ? from_record(read_record(project), options)
                                                    : std::nullopt;
}

}  // namespace slipway::function
