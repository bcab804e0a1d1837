#include "slipway/cluster/etcd/snapshot_file.hpp"

#include <fmt/core.h>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/document/fields.hpp"

namespace slipway::cluster {
namespace {

constexpr auto kind = "SlipwaySnapshot";
constexpr int format_version = 1;
constexpr std::size_t largest = 1024 * mebibyte;
constexpr std::size_t trailer_size = 65;

std::string read_whole(const Snapshot& snapshot) {
  if (path_exists(snapshot.file()) || contains(snapshot.name(), "/")) {
    return read_file(snapshot.file(), largest);
  }
  std::vector<std::string> names;
  for (const auto& each : Snapshot::list()) names.push_back(each.name());
  throw Error{fmt::format("there is no snapshot named \"{}\"", snapshot.name()),
              names.empty() ? "take it with: slipway cluster snapshot CLUSTER " + snapshot.name()
                            : "there are: " + join(names, ", ")};
}

}  // namespace

SnapshotFile::SnapshotFile(const Snapshot& snapshot) : text_{read_whole(snapshot)} {
  const auto file = snapshot.file().string();
  const auto head = parse_json_or_null(cut(text_, "\n").before);
  if (text_at(head, {"kind"}) != kind) {
    throw Error{file + " is not a snapshot of Slipway's", "take one with: slipway cluster snapshot"};
  }
  if (const auto format = integer_at(head, {"formatVersion"}); format > format_version) {
    throw Error{
        fmt::format("{} has format {}, and this release reads format {}", file, *format, format_version),
        "upgrade Slipway"};
  }
  const auto size = text_.size() - std::min(trailer_size, text_.size());
  digest_ = sha256_hex(std::string_view{text_}.substr(0, size));
  if (text_.substr(size) != digest_ + "\n") {
    throw Error{file + " is damaged: it does not match its checksum", "take the snapshot again"};
  }
  text_.resize(size);
  try {
    const Fields fields{head};
    fields.require_format(format_version);
    summary_ = {fields.text("kubernetesVersion"), fields.flag("node"), fields.text("featureGates"),
                fields.text("created"), static_cast<std::size_t>(fields.count("objects"))};
  } catch (const Error& error) {
    throw Error{fmt::format("{} is damaged: {}", file, error.message()), "take the snapshot again"};
  }
}

bool SnapshotFile::is_one(const Path& file) {
  return is_regular_file(file) && contains(FileSlice::open(file).head(40), kind);
}

std::string SnapshotFile::format(const SnapshotSummary& summary, std::span<const EtcdEntry> entries) {
  auto text = to_json(JsonObject{{"kind", kind},
                                 {"formatVersion", format_version},
                                 {"kubernetesVersion", summary.kubernetes_version},
                                 {"node", summary.node},
                                 {"featureGates", summary.feature_gates},
                                 {"created", summary.created},
                                 {"objects", entries.size()}}) +
              "\n";
  for (const auto& [key, value] : entries) text += fmt::format("{} {}\n", to_base64(key), to_base64(value));
  if (text.size() + trailer_size > largest) {
    throw Error{"the snapshot would be larger than the limit of " + format_size(largest)};
  }
  return text + sha256_hex(text) + "\n";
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
