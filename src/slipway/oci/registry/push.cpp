#include "slipway/oci/registry/push.hpp"

#include <fmt/core.h>

#include <map>

#include "slipway/base/backoff.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/net/http/url.hpp"
#include "slipway/oci/registry/session.hpp"

namespace slipway::oci {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t transfers_at_once = 4;
constexpr std::size_t questions_at_once = 8;

class Pusher {
 public:
  Pusher(const Reference& reference, const Progress& progress, const Deadline& deadline, const Access& access)
      : reference_{reference}, progress_{progress}, deadline_{deadline}, session_{reference, access} {
    session_.want_access(reference_.repository, "pull,push");
  }

  PushReport push(std::span<const Image> images, const Document& top) {
    report_.digest = top.descriptor().digest;
    if (!reference_.digest.empty() && reference_.digest != report_.digest) {
      throw Error{"wrong digest: the image's is " + report_.digest, "name it by a tag alone"};
    }
    const auto missing = find_missing(distinct_blobs(images));
    for (const auto& blob : missing) bytes_missing_ += blob->descriptor().size;
    parallel_for_each(missing, transfers_at_once, [this](const BlobPtr& blob) { transfer(*blob); });

    if (top.is_index()) {
      for (const auto& image : images) put_document(image.manifest, image.digest());
    }
    put_document(top, reference_.tag.empty() ? report_.digest : reference_.tag);
    return report_;
  }

 private:
  static std::vector<BlobPtr> distinct_blobs(std::span<const Image> images) {
    std::map<std::string, BlobPtr> by_digest;
    for (const auto& image : images) {
      by_digest.emplace(image.config_blob->descriptor().digest, image.config_blob);
      for (const auto& layer : image.layers) by_digest.emplace(layer.blob->descriptor().digest, layer.blob);
    }
    std::vector<BlobPtr> blobs;
    for (const auto& [digest, blob] : by_digest) blobs.push_back(blob);
    return blobs;
  }

  /// A refusal counts as "missing", because the answer to a HEAD gives no reasons and the upload's will.
  bool is_present(const Blob& blob) {
    return send({.method = "HEAD", .url = url_of("blobs/" + blob.descriptor().digest)}).ok();
  }

  std::vector<BlobPtr> find_missing(std::vector<BlobPtr> blobs) {
    parallel_for_each(blobs, questions_at_once, [this](BlobPtr& blob) {
      if (is_present(*blob)) blob = nullptr;
    });
    report_.present = std::erase(blobs, nullptr);
    return blobs;
  }

  void transfer(const Blob& blob) {
    const bool mounted = persistently_mount_or_upload(blob);
    const auto size = blob.descriptor().size;
    const std::scoped_lock lock{mutex_};
    ++(mounted ? report_.mounted : report_.sent);
    if (mounted) bytes_missing_ -= size;
    if (!mounted) report_.bytes_sent += size;
  }

  /// A PUT that is tried again finds its upload gone (404) or half done (416) if the first try had an effect.
  bool persistently_mount_or_upload(const Blob& blob) {
    bool was_tried = false;
    return retry_up_to<RegistryError>(
        most_tries,
        [&] {
          if (std::exchange(was_tried, true) && is_present(blob)) return false;
          return mount_or_upload(blob);
        },
        [](const RegistryError& error) { return error.status() == 404 || error.status() == 416; });
  }

  /// True if it was mounted.
  bool mount_or_upload(const Blob& blob) {
    auto opened = try_to_mount(blob);
    if (!opened) opened = send({.method = "POST", .url = url_of("blobs/uploads/")});
    session_.require_success(*opened, "begin an upload");
    const bool mounted = opened->status == 201;
    if (!mounted) upload(blob, session_.location_in(*opened));
    return mounted;
  }

  /// The registry mounts the blob (201), or begins an upload instead (202). A mount only saves time, so any
  /// other outcome is left for a plain upload to overcome or to explain.
  std::optional<Reply> try_to_mount(const Blob& blob) try {
    const auto source = blob.origin();
    if (!source || source->registry != reference_.registry) return std::nullopt;
    auto reply = session_.send_mount(blob.descriptor().digest, source->repository, deadline_);
    const bool began_upload = reply.status == 202 && !reply.header("location").empty();
    return reply.status == 201 || began_upload ? std::optional{std::move(reply)} : std::nullopt;
  } catch (const TimedOut&) {
    throw;
  } catch (const Error&) {
    return std::nullopt;
  }

  void upload(const Blob& blob, const std::string& location) try {
    const auto& digest = blob.descriptor().digest;
    const auto response = send(
        {.method = "PUT",
         .url = location + (contains(location, "?") ? "&digest=" : "?digest=") + net::percent_encode(digest),
         .headers = {{"Content-Type", "application/octet-stream"}},
         .upload = blob.open(deadline_),
         .on_uploaded = [&](std::uint64_t bytes) { show_progress(digest, bytes); },
         .silence = 5min});  // a registry may move a large blob before it answers
    session_.require_success(response, "take " + digest);
  } catch (...) {
    withdraw(location);
    throw;
  }

  void withdraw(const std::string& location) try {
    session_.send({.method = "DELETE", .url = location}, Deadline{3s});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): registries also expire unfinished uploads
  }

  void show_progress(const std::string& digest, std::uint64_t bytes) {
    const std::scoped_lock lock{mutex_};
    bytes_uploaded_ += bytes - std::exchange(uploaded_[digest], bytes);
    progress_.status(fmt::format("pushing {}: {} of {}", reference_.to_string(), format_size(bytes_uploaded_),
                                 format_size(bytes_missing_)));
  }

  void put_document(const Document& document, const std::string& identifier) {
    const auto response = send({.method = "PUT",
                                .url = url_of("manifests/" + identifier),
                                .headers = {{"Content-Type", document.media_type}},
                                .body = document.text});
    session_.require_success(response, "take the manifest");
  }

  std::string url_of(std::string_view path) { return session_.url_of(path, deadline_); }
  Reply send(const net::Request& request) { return session_.send(request, deadline_); }

  const Reference& reference_;
  const Progress& progress_;
  const Deadline& deadline_;
  Session session_;

  std::mutex mutex_;
  PushReport report_;
  std::map<std::string, std::uint64_t> uploaded_;
  std::uint64_t bytes_uploaded_ = 0;
  std::uint64_t bytes_missing_ = 0;
};

PushReport push_all(std::span<const Image> images, const Document& top, const Reference& reference,
                    const Progress& progress, const Deadline& deadline, const Access& access) try {
  return Pusher{reference, progress, deadline, access}.push(images, top);
} catch (Error& error) {
  error.add_context("cannot push " + reference.to_string());
  throw;
}

}  // namespace

PushReport push(const Image& image, const Reference& reference, const Progress& progress,
                const Deadline& deadline, const Access& access) {
  return push_all({&image, 1}, image.manifest, reference, progress, deadline, access);
}

PushReport push_index(std::span<const Image> images, const Reference& reference, const Progress& progress,
                      const Deadline& deadline, const Access& access) {
  return push_all(images, make_index(images), reference, progress, deadline, access);
}

}  // namespace slipway::oci
