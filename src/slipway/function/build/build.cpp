#include "slipway/function/build/build.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/build_info.hpp"
#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/build/dockerfile.hpp"
#include "slipway/function/build/image_maker.hpp"

// A build leaves a record of its inputs and its images, so that the next can tell whether it is needed. A
// record that is lost or damaged costs one build.
namespace slipway::function {
namespace {

Path record_file(const Project& project, bool is_for_node_alone) {
  return project.work_directory() / (is_for_node_alone ? "node-build.json" : "build.json");
}

Json read_record(const Path& file) {
  return path_exists(file) ? parse_json_or_null(read_file(file)) : Json{};
}

Json newest_record(const Project& project, bool is_for_node_alone) {
  const auto usual = record_file(project, false);
  const auto nodes = record_file(project, true);
  const auto time_of = [](const Path& file) {
    std::error_code absent;
    return last_write_time(file, absent);
  };
  return read_record(is_for_node_alone && time_of(nodes) > time_of(usual) ? nodes : usual);
}

std::set<Path> layers_in(std::initializer_list<Json> records) {
  std::set<Path> entries;
  for (const auto& record : records) {
    for (const auto& image : items_at(record, {"images"})) {
      for (const auto& layer : items_at(image, {"layers"})) {
        entries.insert(Path{text_at(layer, {"file"})}.parent_path());
      }
    }
  }
  return entries;
}

std::optional<Build> from_record(const Json& record, const BuildOptions& options) try {
  Build found{.name = text_at(record, {"name"}), .time = parse_timestamp(text_at(record, {"time"}))};
  for (const auto& each : items_at(record, {"images"})) {
    const auto image = StoredImage::from_json(each);
    if (!std::ranges::all_of(image.layers, &StoredLayer::is_there)) return std::nullopt;
    found.images.push_back(image.open(options.base_access, options.progress));
    found.own_layers = image.own_layers;
  }
  return found.digest() == text_at(record, {"digest"}) ? std::optional{found} : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

std::string signature_of_inputs(const BuildContext& context, const BuildOptions& options) {
  const auto& function = context.function();

  std::vector<std::string> facts{
      std::string{version()},
      context.project(),
      context.sources().fingerprint(),
      context.settings(),
      function.runtime,
      function.invoke,
      function.build.base_image,
      fmt::format("{} {}", options.packing == oci::Packing::gzip, options.timestamp)};
  if (const auto* language = find_language(function.runtime)) {
    for (const auto& tool : language->tools) facts.push_back(file_signature(find_program(tool).value_or("")));
  }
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
              hint_for(Cause::other_builder)};
}

Json build_anew(BuildContext& context, const std::optional<Path>& dockerfile, const Store& own_layers,
                const BuildOptions& options) {
  const auto& function = context.function();
  if (!dockerfile && is_one_of(function.build.builder, {"pack", "s2i"})) {
    options.progress.notice(fmt::format("building with this machine's toolchain in place of the {} builder",
                                        function.build.builder));
  }
  options.progress.step("building " + function.name +
                        (dockerfile ? " from its " + dockerfile->string() : ""));
  const auto make = [&] {
    return dockerfile ? make_images_from(*dockerfile, context, own_layers, options)
                      : make_images(context, own_layers, options);
  };
  auto inputs = signature_of_inputs(context, options);
  auto made = make();
  // A tool may have written its lock file, or the user saved again.
  if (context.rescan()) {
    inputs = signature_of_inputs(context, options);
    made = make();
  }

  JsonArray images;
  Build opened;
  for (const auto& image : made.images) {
    images.push_back(image.to_json());
    opened.images.push_back(image.open(options.base_access, {}));
  }
  return JsonObject{{"inputs", inputs},
                    {"read", context.inputs().to_json()},
                    {"fellBack", made.fell_back},
                    {"digest", opened.digest()},
                    {"time", format_timestamp(std::chrono::system_clock::now())},
                    {"images", images}};
}

bool is_current(const Json& record, const BuildContext& context, const BuildOptions& options) {
  return text_at(record, {"inputs"}) == signature_of_inputs(context, options) &&
         (options.local_base_will_do || !flag_at(record, {"fellBack"})) &&
         Inputs::from_json(value_at(record, {"read"})).are_current();
}

}  // namespace

std::string Build::digest() const {
  return images.size() == 1 ? images.front().digest() : oci::make_index(images).descriptor().digest;
}

Build build(const Project& project, const BuildOptions& options, const Deadline& deadline) {
  const auto dockerfile = find_dockerfile(project);
  if (!dockerfile) {
    language_of(project.function());
    require_host_builder(project.function());
  }
  BuildContext context{project, options.progress, deadline};
  const auto previous = newest_record(project, options.is_for_node_alone);
  auto result = options.only_if_changed && is_current(previous, context, options)
                    ? from_record(previous, options)
                    : std::nullopt;

  auto record = previous;
  if (!result) {
    const Store own_layers{project.work_directory() / "layers"};
    record = build_anew(context, dockerfile, own_layers, options);
    own_layers.keep_only(layers_in({record, read_record(record_file(project, !options.is_for_node_alone))}));
    if (text_at(record, {"digest"}) == text_at(previous, {"digest"})) {
      set_at(record, {"time"}, value_at(previous, {"time"}));
    }
    result = from_record(record, options);
    if (!result) throw Error{"the cache changed during the build", "try again"};
    result->is_new = true;
  }
  result->name = options.name;
  set_at(record, {"name"}, Json(options.name));
  if (result->is_new || record != previous) {
    write_file(record_file(project, options.is_for_node_alone), to_json(record));
  }
  return *result;
}

std::optional<Build> last_build(const Project& project, const BuildOptions& options) {
  if (!path_exists(project.directory() / ".func")) return std::nullopt;
  return from_record(newest_record(project, options.is_for_node_alone), options);
}

Inputs last_inputs(const Project& project) {
  return Inputs::from_json(value_at(newest_record(project, true), {"read"}));
}

}  // namespace slipway::function
