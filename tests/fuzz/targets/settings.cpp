#include "fuzz/targets.hpp"
#include "slipway/base/fs/files.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cli/kind/config/config.hpp"
#include "slipway/cluster/cri/protobuf.hpp"
#include "slipway/cluster/etcd/snapshot_file.hpp"
#include "slipway/cluster/state/record.hpp"
#include "slipway/function/build/make_rules.hpp"
#include "slipway/function/project/ignore_rules.hpp"
#include "slipway/testkit/environment.hpp"

namespace slipway::fuzz {
namespace {

Path file_with(std::string_view content) {
  static const TempDir directory{std::filesystem::temp_directory_path()};
  auto file = directory.path() / "input";
  write_file(file, content);
  return file;
}

}  // namespace

void cluster_config(std::string_view input) {
  const std::string text{input};
  if (cli::KindConfig::is_in(text)) {
    cli::KindConfig::read(text, "input", {});
  } else {
    testkit::Builder::from_file(file_with(text));
  }
}

/// A snapshot, or a cluster.json.
void stored_cluster(std::string_view input) {
  const auto file = file_with(input);
  if (cluster::SnapshotFile::is_one(file)) {
    const cluster::SnapshotFile snapshot{cluster::Snapshot{file}};
    snapshot.entries();
    return snapshot.check_archives();
  }
  const auto text = to_json(cluster::Record::read(file).to_json());
  const auto read = [](const std::string& written) { return cluster::Record::read(file_with(written)); };
  require(to_json(read_back(read, text).to_json()) == text, "a record reads back: " + text);
}

/// The first line names the parser, or else is a path to hold against ignore rules.
void small_syntax(std::string_view input) {
  const auto [kind, text, found] = cut(input, "\n");
  if (kind == "make") {
    function::prerequisites_in(text);
  } else if (kind == "protobuf") {
    cluster::Protobuf{text}.text_map(1);
  } else if (kind == "taint") {
    cluster::parse_taint(text);
  } else if (kind == "range") {
    const auto range = net::IpRange::of(text);
    require(read_back(net::IpRange::of, range.to_string()) == range && range.contains(range.first),
            "a range reads back");
  } else {
    const function::IgnoreRules rules = function::IgnoreRules::read(file_with(text));
    rules.excludes(std::string{kind}, false);
  }
}

}  // namespace slipway::fuzz
