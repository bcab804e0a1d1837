#include "slipway/scorecard/bundle/manifests.hpp"

#include <fmt/core.h>

#include <future>

#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/base/text/unicode.hpp"
#include "slipway/kube/resource.hpp"
#include "slipway/scorecard/bundle/files.hpp"
#include "slipway/scorecard/bundle/manifest_file.hpp"
#include "slipway/scorecard/bundle/shapes.hpp"

namespace slipway::scorecard {
namespace {

/// Errors are passed over here. If the file is in the folder that is loaded, they come then.
bool is_csv(const Path& file) try {
  auto text = decode_text(read_file(file));
  if (!contains(text, csv_kind)) return false;
  const auto document = read_first_document(std::move(text), file);
  return document && text_at(document->root().value(), {"kind"}) == csv_kind;
} catch (const Error&) {
  return false;
}

/// The real loader decodes each such file, wherever it is.
void require_readable_annotations(const Path& root, const Path& file) {
  if (!file.filename().string().starts_with("annotations")) return;
  try {
    const auto document = read_first_document(read_file(root / file), file);
    if (document) require_shape(Field{document->root()}, "AnnotationsFile");
  } catch (const Error& error) {
    throw Error{error.message(),
                R"(fix, rename or remove it: a file named "annotations..." is read as metadata)"};
  }
}

struct Loaded {
  std::optional<document::Document> manifest;
  bool is_after_empty_document = false;
};

Loaded load_file(const Path& file, const std::string& name) {
  constexpr auto hint = "the folder of the ClusterServiceVersion may hold only manifests";
  if (std::filesystem::is_directory(file)) throw Error{name + " is a directory", hint};
  if (file.filename().string().starts_with('.')) throw Error{name + " is a hidden file", hint};
  auto bytes = read_file(file);
  if (bytes.empty()) throw Error{name + " is empty", hint};
  auto manifest = read_manifest(bytes, name);
  if (!manifest) return {};
  if (text_at(manifest->root().value(), {"kind"}).empty()) {
    throw error_at(manifest->root().location(), "this has no kind", hint);
  }
  const bool is_after_empty = follows_empty_document(Field{manifest->root()}, std::move(bytes));
  return {std::move(manifest), is_after_empty};
}

}  // namespace

Api Api::of_owned(const Field& entry) {
  const auto name = entry["name"].text();
  const auto parts = cut(name, ".");
  return {parts.found ? std::string{parts.after} : name, entry["version"].text(), entry["kind"].text()};
}

std::string Api::to_string() const {
  return fmt::format("{}/{}, Kind={}", group, version, kind);
}

Manifests::Manifests(const Path& root, const Path& within) {
  require_links_to_files(root, within);
  std::vector<Path> folders;
  std::error_code ignored;
  for (const auto& file :
       is_directory(root / within, ignored) ? visible_files(root, within) : std::vector<Path>{}) {
    require_readable_annotations(root, file);
    if ((folders.empty() || folders.back() != file.parent_path()) && is_csv(root / file)) {
      folders.push_back(file.parent_path());
    }
  }
  // Without one, a CSV that cannot be parsed is the likely reason, and loading its usual folder says where.
  const auto usual = within.empty() ? "manifests" : within;
  if (folders.empty() && is_directory(root / usual, ignored)) folders.push_back(usual);
  for (const auto& folder : folders) load_folder(root, folder);
  if (csv_ == nullptr) {
    throw Error{fmt::format("there is no ClusterServiceVersion in {}",
                            within.empty() ? "the bundle" : within.string() + "/")};
  }
}

void Manifests::load_folder(const Path& root, const Path& folder) {
  folder_ = folder;
  documents_.clear();
  after_empty_documents_.clear();
  csv_ = nullptr;
  // The files are parsed side by side, and their errors come in order.
  std::vector<std::packaged_task<Loaded()>> tasks;
  for (const auto& entry : list_directory(root / folder)) {
    tasks.emplace_back(
        [entry, name = (folder / entry.filename()).string()] { return load_file(entry, name); });
  }
  constexpr std::size_t at_once = 4;
  parallel_for_each(tasks, at_once, [](auto& task) { task(); });
  for (auto& task : tasks) {
    auto [manifest, is_after_empty] = task.get_future().get();
    if (!manifest) continue;
    admit(documents_.emplace_back(std::move(*manifest)));
    if (is_after_empty) after_empty_documents_.emplace_back(documents_.back().root());
  }
}

void Manifests::admit(const document::Document& manifest) {
  const Field object{manifest.root()};
  const auto kind = object.at_key("kind").text();
  const auto version = object.at_key("apiVersion");
  if (!is_api_version(version.text())) {
    throw error_at(version.location(),
                   fmt::format("the apiVersion \"{}\" is not GROUP/VERSION", version.text()));
  }
  if (kind == csv_kind) {
    if (csv_ != nullptr) {
      throw error_at(object.location(),
                     "this is a second ClusterServiceVersion, beside " + csv().location().file);
    }
    require_shape(object, "Csv");
    csv_ = &manifest;
  } else if (kind == crd_kind) {
    if (!is_v1beta1(object) && version.text() != "apiextensions.k8s.io/v1") {
      throw error_at(version.location(),
                     fmt::format("a CRD cannot have the apiVersion \"{}\"", version.text()),
                     "use apiextensions.k8s.io/v1");
    }
    require_shape(object, is_v1beta1(object) ? "BetaCrd" : "Crd");
  }
}

std::vector<Field> Manifests::of_kind(std::string_view kind) const {
  std::vector<Field> objects;
  for (const auto& manifest : documents_) {
    if (text_at(manifest.root().value(), {"kind"}) == kind) objects.emplace_back(manifest.root());
  }
  return objects;
}

std::vector<CrdVersion> Manifests::crd_versions() const {
  std::vector<CrdVersion> all;
  for (const auto& crd : of_kind(crd_kind)) {
    const auto spec = crd["spec"];
    const bool has_common_schema = is_v1beta1(crd) && !spec["validation"].is_absent();
    const auto add = [&](const Field& name, const Field& schema) {
      all.push_back({{spec["group"].text(), name.text(), spec["names"]["kind"].text()},
                     crd,
                     has_common_schema ? spec["validation"] : schema});
    };
    const auto versions = spec["versions"].elements();
    for (const auto& version : versions) add(version["name"], version["schema"]);
    if (versions.empty() && is_v1beta1(crd)) add(spec["version"], spec["validation"]);
  }
  return all;
}

std::vector<Example> Manifests::examples(std::string_view key) const {
  const auto source = annotation(key);
  if (source.text().empty()) return {};
  try {
    const auto list = parse_json(source.text());
    if (!list.is_array() && !list.is_null()) throw Error{fmt::format("{}, not a list", describe_type(list))};
    std::vector<Example> all;
    for (const auto& object : items_at(list, {})) {
      const auto [group, version] = kube::GroupVersion::parse(text_at(object, {"apiVersion"}));
      all.push_back(
          {{group, version, text_at(object, {"kind"})}, text_at(object, {"metadata", "name"}), object});
      if (all.back().api.kind.empty()) {
        throw Error{fmt::format("example {} ({}) has no kind", all.size(), all.back().name)};
      }
      if (!is_api_version(text_at(object, {"apiVersion"}))) {
        throw Error{fmt::format("the apiVersion of example {} ({}) is not GROUP/VERSION", all.size(),
                                all.back().name)};
      }
    }
    return all;
  } catch (const Error& error) {
    throw Error{
        located(fmt::format("failed to parse {} annotation: {}", key, error.message()), csv_name(), source)};
  }
}

bool is_v1beta1(const Field& crd) {
  return crd.at_key("apiVersion").text() == "apiextensions.k8s.io/v1beta1";
}

std::string located(std::string_view text, std::string_view what, const Field& place) {
  return fmt::format("{} ({}, {})", text, what, place.location().to_string());
}

}  // namespace slipway::scorecard
