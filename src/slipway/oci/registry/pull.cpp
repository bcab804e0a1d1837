#include "slipway/oci/registry/pull.hpp"

#include <fmt/core.h>

#include "slipway/base/text/text.hpp"
#include "slipway/oci/registry/session.hpp"

namespace slipway::oci {
namespace {

class RemoteBlob : public Blob {
 public:
  RemoteBlob(std::shared_ptr<Session> session, Descriptor descriptor, Progress progress)
      : session_{std::move(session)}, descriptor_{std::move(descriptor)}, progress_{std::move(progress)} {}

  const Descriptor& descriptor() const override { return descriptor_; }
  std::optional<Reference> origin() const override { return session_->repository(); }

  FileSlice open(const Deadline& deadline) const override {
    const auto name = session_->repository().name();
    Spool spool;
    Digester digester;
    const auto store = [&](const net::Response&, std::string_view bytes) {
      digester.add(bytes);
      spool.append(bytes);
      progress_.status(fmt::format("pulling a layer of {}: {} of {}", name, format_size(digester.size()),
                                   format_size(descriptor_.size)));
      return digester.size() <= descriptor_.size;
    };
    const auto response =
        session_->send({.url = session_->url_of("blobs/" + descriptor_.digest, deadline), .limit = mebibyte},
                       deadline, store);
    session_->require_success(response, fmt::format("give {} of {}", descriptor_.digest, name));
    descriptor_.require_match(digester.finish());
    return spool.cut();
  }

 private:
  std::shared_ptr<Session> session_;
  Descriptor descriptor_;
  Progress progress_;
};

Document fetch_document(Session& session, const std::string& identifier, const Deadline& deadline) {
  const auto accepted = fmt::format("{}, {}, {}, {}", media_type::index, media_type::manifest,
                                    media_type::docker_index, media_type::docker_manifest);
  auto response = session.send({.url = session.url_of("manifests/" + identifier, deadline),
                                .headers = {{"Accept", accepted}},
                                .limit = largest_document},
                               deadline);
  session.require_success(response, "give the manifest");

  const auto actual = Descriptor::of({}, response.body);
  const auto expected = is_digest(identifier) ? identifier : response.header("docker-content-digest");
  if (is_digest(expected)) Descriptor{{}, expected, actual.size}.require_match(actual);
  return Document::parse(std::move(response.body));
}

Image pull_selected(const Reference& reference, const std::function<Descriptor(const Document&)>& select,
                    const Progress& progress, const Deadline& deadline, const Access& access = {}) try {
  const auto session = std::make_shared<Session>(reference, access);
  auto document = fetch_document(*session, reference.identifier(), deadline);
  // Each step names the next by its digest, so indexes cannot form a circle.
  while (document.is_index()) document = fetch_document(*session, select(document).digest, deadline);
  const auto remote = [&](const Descriptor& each) {
    return std::make_shared<RemoteBlob>(session, each, progress);
  };
  return Image::from_manifest(std::move(document), remote, deadline);
} catch (Error& error) {
  error.add_context("cannot pull " + reference.to_string());
  throw;
}

}  // namespace

Image pull(const Reference& reference, const Platform& platform, const Progress& progress,
           const Deadline& deadline, const Access& access) {
  auto image = pull_selected(
      reference, [&](const Document& index) { return select_platform(index, platform); }, progress, deadline,
      access);
  if (!image.platform().architecture.empty() && !image.platform().serves(platform)) {
    throw Error{fmt::format("{} is for {}, not {}", reference.to_string(), image.platform().to_string(),
                            platform.to_string())};
  }
  return image;
}

Image pull_any_platform(const Reference& reference, const Progress& progress, const Deadline& deadline) {
  const auto select = [](const Document& index) {
    try {
      return select_platform(index, Platform::host());
    } catch (const Error&) {
      return select_platform(index, {.architecture = "amd64"});
    }
  };
  return pull_selected(reference, select, progress, deadline);
}

BlobPtr remote_blob(const Reference& repository, const Descriptor& descriptor, const Progress& progress,
                    const Access& access) {
  return std::make_shared<RemoteBlob>(std::make_shared<Session>(repository, access), descriptor, progress);
}

std::optional<std::string> find_digest(const Reference& reference, const Deadline& deadline,
                                       const Access& access) try {
  Session session{reference, access};
  return fetch_document(session, reference.identifier(), deadline).descriptor().digest;
} catch (const RegistryError& error) {
  if (error.status() != 404) throw;
  return std::nullopt;
}

}  // namespace slipway::oci
