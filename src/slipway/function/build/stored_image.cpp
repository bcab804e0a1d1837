#include "slipway/function/build/stored_image.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "slipway/archive/parallel_gzip.hpp"
#include "slipway/oci/registry/pull.hpp"

namespace slipway::function {
namespace {

constexpr auto content_file = "content";
constexpr auto layer_record_name = "layer.json";

Json to_record(const StoredLayer& layer) {
  auto record = layer.descriptor.to_json();
  record["diffId"] = layer.diff_id;
  record["file"] = layer.file.string();
  record["repository"] = layer.repository;
  return record;
}

StoredLayer layer_from_record(const Json& record) {
  return {oci::Descriptor::from_json(record), text_at(record, {"diffId"}), text_at(record, {"file"}),
          text_at(record, {"repository"})};
}

void store_layer(const archive::Tree& tree, oci::Packing packing, const Path& directory,
                 const Deadline& deadline) {
  const auto file = open_file(directory / content_file, O_WRONLY | O_CREAT);
  const auto [descriptor, diff_id] = oci::write_layer(
      tree, packing, [&](std::string_view bytes) { write_all(file.get(), bytes); }, deadline);
  write_file(directory / layer_record_name, to_json(to_record({descriptor, diff_id})));
}

void store_blob(const oci::Blob& blob, const Path& directory, const Deadline& deadline) {
  const auto file = open_file(directory / content_file, O_WRONLY | O_CREAT);
  blob.open(deadline).copy_to([&](std::string_view bytes) { write_all(file.get(), bytes); }, deadline);
}

std::optional<StoredLayer> find_or_store(const Store& store, const std::string& key, oci::Packing packing,
                                         const Deadline& deadline,
                                         const std::function<void(const Path&)>& fill) {
  const auto whole_key =
      fmt::format("{}\n{}", packing == oci::Packing::gzip ? archive::ParallelGzip::edition() : "plain", key);
  const auto entry = store.entry("layer", whole_key, deadline, fill);
  if (!path_exists(entry / layer_record_name)) {
    // An entry without a record is an empty layer. One that is gone was found damaged by another process.
    return path_exists(entry) ? std::nullopt : find_or_store(store, key, packing, deadline, fill);
  }
  if (const auto record = parse_json_or_null(read_file(entry / layer_record_name)); record.is_object()) {
    auto layer = layer_from_record(record);
    layer.file = entry / content_file;
    if (layer.is_there()) return layer;
  }
  Store::discard(entry);  // a loss of power cut it short
  return find_or_store(store, key, packing, deadline, fill);
}

class KeptBlob : public oci::Blob {
 public:
  explicit KeptBlob(oci::BlobPtr remote) : remote_{std::move(remote)} {}

  const oci::Descriptor& descriptor() const override { return remote_->descriptor(); }
  std::optional<oci::Reference> origin() const override { return remote_->origin(); }

  FileSlice open(const Deadline& deadline) const override {
    const auto entry =
        Store::shared().entry("pulled", descriptor().digest, deadline, [&](const Path& directory) {
          store_blob(*remote_, directory, deadline);
          sync_file(directory / content_file);
        });
    return FileSlice::open(entry / content_file);
  }

 private:
  oci::BlobPtr remote_;
};

}  // namespace

std::optional<StoredLayer> StoredLayer::make(const Store& store, const std::string& key,
                                             const std::function<archive::Tree()>& files,
                                             oci::Packing packing, const Deadline& deadline) {
  return find_or_store(store, key, packing, deadline, [&](const Path& directory) {
    if (const auto tree = files(); !tree.empty()) store_layer(tree, packing, directory, deadline);
  });
}

StoredLayer StoredLayer::keep(const Store& store, const oci::Layer& layer, oci::Packing packing,
                              const Deadline& deadline) {
  const auto copy = [&](const Path& directory) {
    const auto packed = packing == oci::Packing::gzip ? oci::compressed(layer, deadline) : layer;
    store_blob(*packed.blob, directory, deadline);
    write_file(directory / layer_record_name,
               to_json(to_record({packed.blob->descriptor(), packed.diff_id})));
  };
  return find_or_store(store, layer.diff_id, packing, deadline, copy).value();
}

bool StoredLayer::is_there() const {
  std::error_code missing;
  return file.empty() || file_size(file, missing) == descriptor.size;
}

StoredImage StoredImage::from_json(const Json& json) {
  StoredImage image{.config = value_at(json, {"config"}),
                    .own_layers = static_cast<std::size_t>(integer_at(json, {"ownLayers"}).value_or(0))};
  for (const auto& record : items_at(json, {"layers"})) image.layers.push_back(layer_from_record(record));
  return image;
}

Json StoredImage::to_json() const {
  JsonArray records;
  for (const auto& layer : layers) records.push_back(to_record(layer));
  return JsonObject{{"config", config}, {"layers", records}, {"ownLayers", own_layers}};
}

oci::Image StoredImage::open(const oci::Access& access, const Progress& progress) const {
  std::vector<oci::Layer> opened;
  for (const auto& [descriptor, diff_id, file, repository] : layers) {
    opened.push_back({file.empty() ? std::make_shared<KeptBlob>(oci::remote_blob(
                                         oci::Reference::parse(repository), descriptor, progress, access))
                                   : oci::stored_blob(descriptor, FileSlice::open(file)),
                      diff_id});
  }
  return oci::Image::assemble(config, opened);
}

}  // namespace slipway::function
