#include "slipway/oci/blob.hpp"

#include <fmt/core.h>

#include "slipway/base/error.hpp"
#include "slipway/base/text/encoding.hpp"

namespace slipway::oci {
namespace {

class StoredBlob : public Blob {
 public:
  StoredBlob(Descriptor descriptor, FileSlice content)
      : descriptor_{std::move(descriptor)}, content_{std::move(content)} {}

  const Descriptor& descriptor() const override { return descriptor_; }
  FileSlice open(const Deadline&) const override { return content_; }

 private:
  Descriptor descriptor_;
  FileSlice content_;
};

}  // namespace

Descriptor Descriptor::of(std::string_view media_type, std::string_view content) {
  Digester digester;
  digester.add(content);
  return digester.finish(media_type);
}

Descriptor Descriptor::from_json(const Json& json) {
  const auto digest = text_at(json, {"digest"});
  const auto size = integer_at(json, {"size"}).value_or(-1);
  if (!is_digest(digest)) throw Error{fmt::format("\"{}\" is not a SHA-256 digest", digest)};
  if (size < 0) throw Error{fmt::format("{} is listed without a size", digest)};
  return {text_at(json, {"mediaType"}), digest, static_cast<std::uint64_t>(size)};
}

JsonObject Descriptor::to_json() const {
  return {{"mediaType", media_type}, {"digest", digest}, {"size", size}};
}

void Descriptor::require_match(const Descriptor& actual) const {
  if (actual.digest == digest && actual.size == size) return;
  throw Error{fmt::format("wrong digest: expected {} of {} bytes, but the content is {} of {} bytes", digest,
                          size, actual.digest, actual.size),
              "the image is damaged or was altered; make or fetch it again"};
}

void Digester::add(std::string_view bytes) {
  hasher_.add(bytes);
  size_ += bytes.size();
}

Descriptor Digester::finish(std::string_view media_type) {
  return {std::string{media_type}, "sha256:" + to_hex(hasher_.finish()), size_};
}

BlobPtr stored_blob(Descriptor descriptor, FileSlice content) {
  return std::make_shared<StoredBlob>(std::move(descriptor), std::move(content));
}

BlobPtr text_blob(std::string_view media_type, std::string_view text) {
  Spool spool;
  spool.append(text);
  return stored_blob(Descriptor::of(media_type, text), spool.cut());
}

}  // namespace slipway::oci
