#include "slipway/cluster/etcd/snapshot_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/state/system.hpp"
#include "slipway/document/fields.hpp"

namespace slipway::cluster {
namespace {

constexpr auto kind = "SlipwaySnapshot";
constexpr int format_version = 2;
constexpr std::size_t largest = 1024 * mebibyte;
constexpr std::size_t trailer_size = 65;

FileSlice open_snapshot(const Snapshot& snapshot) {
  if (is_regular_file(snapshot.file())) return FileSlice::open(snapshot.file());
  if (path_exists(snapshot.file()) || contains(snapshot.name(), "/")) {
    Spool copy;  // of a pipe
    copy.append(read_file(snapshot.file(), largest));
    return copy.cut();
  }
  std::vector<std::string> names;
  for (const auto& each : Snapshot::list()) names.push_back(each.name());
  throw Error{fmt::format("there is no snapshot named \"{}\"", snapshot.name()),
              names.empty() ? "take it with: slipway cluster snapshot CLUSTER " + snapshot.name()
                            : "there are: " + join(names, ", ")};
}

std::string digest_of(const FileSlice& content, const Deadline& deadline) {
  Hasher hasher{Hasher::Algorithm::sha256};
  content.copy_to([&](std::string_view bytes) { hasher.add(bytes); }, deadline);
  return to_hex(hasher.finish());
}

JsonObject head_of(const SnapshotFile::Content& content, const Deadline& deadline) {
  JsonArray archives;
  for (const auto& [name, archive] : content.archives) {
    archives.emplace_back(
        JsonObject{{"name", name}, {"size", archive.size}, {"sha256", digest_of(archive, deadline)}});
  }
  JsonObject head{{"kind", kind},
                  {"formatVersion", format_version},
                  {"kubernetesVersion", content.summary.kubernetes_version},
                  {"node", content.data_plane.has_value()},
                  {"featureGates", content.summary.feature_gates},
                  {"created", content.summary.created},
                  {"objects", content.entries.size()},
                  {"archives", archives}};
  if (const auto& plane = content.data_plane) {
    head.insert({{"network", plane->network.to_json()},
                 {"nodes", nodes_to_json(plane->nodes)},
                 {"system", system_options_to_json({.server_pods = plane->system.server_pods,
                                                    .late_binding = plane->system.late_binding})},
                 {"images", content.images}});
  }
  return head;
}

}  // namespace

SnapshotFile::SnapshotFile(const Snapshot& snapshot)
    : path_{snapshot.file()}, file_{open_snapshot(snapshot)} {
  const auto head = parse_json_or_null(cut(file_.head(8 * mebibyte), "\n").before);
  if (text_at(head, {"kind"}) != kind) {
    throw Error{path_.string() + " is not a snapshot of Slipway's",
                "take one with: slipway cluster snapshot"};
  }
  if (const auto format = integer_at(head, {"formatVersion"}); format > format_version) {
    throw Error{fmt::format("{} has format {}, and this release reads format {}", path_.string(), *format,
                            format_version),
                "upgrade Slipway"};
  }
  auto text_size = file_.size;
  for (const auto& each : items_at(head, {"archives"})) text_size -= integer_at(each, {"size"}).value_or(0);
  if (text_size <= largest) text_ = file_.head(text_size);
  const auto size = text_.size() - std::min(trailer_size, text_.size());
  digest_ = sha256_hex(std::string_view{text_}.substr(0, size));
  if (text_.substr(size) != digest_ + "\n") refuse_as_damaged("it does not match its checksum");
  text_.resize(size);
  try {
    read_head(Fields{head});
  } catch (const Error& error) {
    refuse_as_damaged(error.message());
  }
}

void SnapshotFile::read_head(const Fields& head) {
  auto& summary = content_.summary;
  summary = {head.text("kubernetesVersion"), head.flag("node"), head.text("featureGates"),
             head.text("created"), static_cast<std::size_t>(head.count("objects"))};
  if (head.count("formatVersion") == 1) {
    if (summary.node) content_.data_plane = DataPlaneRecord::with_one_node();
  } else {
    head.require_format(format_version);
    find_archives(head);
    if (summary.node) {
      content_.data_plane = {.network = Network::from(head.object("network")),
                             .nodes = nodes_in(head),
                             .system = system_options_from(head.object("system"))};
      content_.images = head.value("images");
    }
  }
  if (content_.data_plane) summary.nodes = content_.data_plane->nodes.size();
}

void SnapshotFile::find_archives(const Fields& head) {
  std::uint64_t offset = text_.size() + trailer_size;
  for (const auto& each : head.objects("archives")) {
    const auto size = static_cast<std::uint64_t>(each.count("size"));
    content_.archives[each.text("name")] = {file_.file, std::exchange(offset, offset + size), size};
    archive_digests_[each.text("name")] = each.text("sha256");
  }
}

void SnapshotFile::refuse_as_damaged(std::string_view reason) const {
  throw Error{fmt::format("{} is damaged: {}", path_.string(), reason), "take the snapshot again"};
}

bool SnapshotFile::is_one(const Path& file) {
  return is_regular_file(file) && contains(FileSlice::open(file).head(40), kind);
}

void SnapshotFile::write(const Content& content, const ByteSink& sink, const Deadline& deadline) {
  auto text = to_json(head_of(content, deadline)) + "\n";
  for (const auto& [key, value] : content.entries)
    text += fmt::format("{} {}\n", to_base64(key), to_base64(value));
  if (text.size() + trailer_size > largest) {
    throw Error{"the snapshot's objects would take more than the limit of " + format_size(largest)};
  }
  sink(text);
  sink(sha256_hex(text) + "\n");
  for (const auto& [name, archive] : content.archives) archive.copy_to(sink, deadline);
}

std::optional<Fd> SnapshotFile::open_archive(const std::string& name, const Deadline& deadline) const {
  const auto found = content_.archives.find(name);
  if (found == content_.archives.end()) return std::nullopt;
  if (digest_of(found->second, deadline) != archive_digests_.at(name))
    refuse_as_damaged("it does not match its checksum");
  auto own = open_file(fmt::format("/proc/self/fd/{}", file_.file->get()), O_RDONLY);
  lseek(own.get(), static_cast<off_t>(found->second.offset), SEEK_SET);
  return own;
}

void SnapshotFile::check_archives() const {
  for (const auto& [name, archive] : content_.archives) open_archive(name, Deadline{});
}

std::vector<EtcdEntry> SnapshotFile::entries() const {
  std::vector<EtcdEntry> entries;
  for (const auto line : split(trim(cut(text_, "\n").after), '\n')) {
    auto key = from_base64(cut(line, " ").before);
    auto value = from_base64(cut(line, " ").after);
    if (!key || !value) throw Error{fmt::format("line {} of the snapshot is not base64", entries.size() + 2)};
    entries.push_back({std::move(*key), std::move(*value)});
  }
  return entries;
}

}  // namespace slipway::cluster
