#include "slipway/oci/layer.hpp"

#include "slipway/archive/parallel_gzip.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/fs/memo.hpp"

namespace slipway::oci {
namespace {

struct Packed {
  Descriptor descriptor;
  FileSlice content;
};

/// Throws unless the tree is still what `diff_id` was made from.
Packed pack(const archive::Tree& tree, Packing packing, const std::string& diff_id,
            const Deadline& deadline) {
  Spool spool;
  const auto written =
      write_layer(tree, packing, [&](std::string_view bytes) { spool.append(bytes); }, deadline);
  if (written.diff_id != diff_id) throw Error{"files changed while they were packed", "try again"};
  return {written.descriptor, spool.cut()};
}

class TreeBlob : public Blob {
 public:
  TreeBlob(archive::Tree tree, Packing packing, std::string diff_id, Descriptor descriptor)
      : tree_{std::move(tree)},
        packing_{packing},
        diff_id_{std::move(diff_id)},
        descriptor_{std::move(descriptor)} {}

  const Descriptor& descriptor() const override { return descriptor_; }
  FileSlice open(const Deadline& deadline) const override {
    const auto packed = pack(tree_, packing_, diff_id_, deadline);
    descriptor_.require_match(packed.descriptor);
    return packed.content;
  }

 private:
  archive::Tree tree_;
  Packing packing_;
  std::string diff_id_;
  Descriptor descriptor_;
};

}  // namespace

WrittenLayer write_layer(const archive::Tree& tree, Packing packing,
                         const std::function<void(std::string_view)>& sink, const Deadline& deadline) {
  Digester plain;
  Digester compressed;
  archive::ParallelGzip gzip{[&](std::string_view bytes) {
    compressed.add(bytes);
    sink(bytes);
  }};
  const auto take = [&](std::string_view bytes) {
    plain.add(bytes);
    packing == Packing::gzip ? gzip.add(bytes) : sink(bytes);
  };
  tree.write(take, deadline);

  const auto tar = plain.finish(media_type::plain_layer);
  if (packing == Packing::plain) return {tar, tar.digest};
  gzip.finish();
  return {compressed.finish(media_type::gzip_layer), tar.digest};
}

Layer make_layer(archive::Tree tree, Packing packing, const Deadline& deadline) {
  Digester digester;
  tree.write([&](std::string_view bytes) { digester.add(bytes); }, deadline);
  const auto tar = digester.finish(media_type::plain_layer);
  const auto on_demand = [&](const Descriptor& descriptor) {
    return Layer{std::make_shared<TreeBlob>(std::move(tree), packing, tar.digest, descriptor), tar.digest};
  };
  if (packing == Packing::plain) return on_demand(tar);

  const Memo memo{"layers-v1", tar.digest + " " + archive::ParallelGzip::edition()};
  if (const auto known = memo.load()) return on_demand(Descriptor::from_json(parse_json(*known)));
  const auto packed = pack(tree, packing, tar.digest, deadline);
  memo.save(to_json(packed.descriptor.to_json()));
  return {stored_blob(packed.descriptor, packed.content), tar.digest};
}

Layer compressed(Layer layer, const Deadline& deadline) {
  if (layer.blob->descriptor().digest != layer.diff_id) return layer;
  Spool spool;
  Digester digester;
  archive::ParallelGzip gzip{[&](std::string_view bytes) {
    digester.add(bytes);
    spool.append(bytes);
  }};
  layer.blob->open(deadline).copy_to([&](std::string_view bytes) { gzip.add(bytes); }, deadline);
  gzip.finish();
  return {stored_blob(digester.finish(media_type::gzip_layer), spool.cut()), layer.diff_id};
}

}  // namespace slipway::oci
