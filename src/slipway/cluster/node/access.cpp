#include "slipway/cluster/node/access.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/backoff.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/cri/container_runtime.hpp"
#include "slipway/cluster/node/images/ledger.hpp"
#include "slipway/cluster/node/images/requests.hpp"
#include "slipway/document/fields.hpp"
#include "slipway/net/http/url.hpp"
#include "slipway/oci/registry/pull.hpp"
#include "slipway/oci/registry/session.hpp"
#include "slipway/sandbox/namespaces.hpp"

namespace slipway::cluster {
namespace {

constexpr int most_deliveries = 3;

Json read_announcement(const Directory& directory) {
  const auto file = NodeAccess::announcement_in(directory);
  if (path_exists(file)) return parse_json(read_file(file));
  if (path_exists(directory.node(0).path)) {
    throw Error{directory.title() + " was last started by an earlier release of Slipway",
                "stop it, and start it again"};
  }
  throw Error{directory.title() + " has no node", directory.has_name()
                                                      ? hint_for(Cause::named_cluster_has_no_node)
                                                      : hint_for(Cause::throwaway_has_no_node)};
}

std::string with_plain_lookups(const Path& file) {
  const auto host_settings = path_exists(file) ? read_file(file) : "";
  std::string settings = "hosts: files dns\n";
  for (const auto line : split(host_settings, '\n')) {
    if (!trim(line).starts_with("hosts:")) settings.append(line).append("\n");
  }
  return settings;
}

/// Whether containerd, which knows of no variant beyond an architecture's usual one, takes this entry of
/// `index`.
bool leads_to(const oci::Document& index, const std::string& digest) {
  const auto json = parse_json(index.text);
  const auto entries = oci::entries_for(items_at(json, {"manifests"}), oci::Platform::host());
  return !entries.empty() && text_at(entries.front(), {"digest"}) == digest &&
         oci::Platform::from_json(value_at(entries.front(), {"platform"})).variant.empty();
}

/// Leaves out the indexes from which containerd would take another image, or none.
oci::ArchivedImage as_containerd_finds_it(oci::ArchivedImage image, const oci::Reference& name,
                                          const Progress& progress) {
  const auto digests = image.digests();
  std::size_t usable = 0;
  while (usable < image.indexes.size() && leads_to(image.indexes[usable], digests[usable])) ++usable;
  image.indexes.resize(usable);
  for (const auto& digest : std::span{digests}.subspan(usable + 1)) {
    const auto trouble = fmt::format(
        "containerd cannot run {}: it would not choose the archive's image, for {}, from that index",
        name.at(digest).to_string(), image.image.platform().to_string());
    if (digest == name.digest) throw Error{trouble, hint_for(Cause::unusable_digest)};
    progress.warning(trouble);
  }
  return image;
}

/// The registry refuses an index as a manifest unless it has the images of all platforms. But it takes any
/// bytes as a blob, and looks among a repository's blobs for a manifest that is asked for by its digest.
void push_as_blob(const oci::Document& index, const oci::Reference& place, const Deadline& deadline) {
  oci::Session session{place};
  const auto url = session.url_of("blobs/uploads/", deadline);
  const auto opened = session.send({.method = "POST", .url = url}, deadline);
  session.require_success(opened, "begin an upload");
  const auto location = session.location_in(opened);
  session.require_success(
      session.send({.method = "PUT",
                    .url = location + "&digest=" + net::percent_encode(index.descriptor().digest),
                    .headers = {{"Content-Type", "application/octet-stream"}},
                    .body = index.text},
                   deadline),
      "take the index");
}

}  // namespace

NodeAccess::NodeAccess(Directory directory, const Json& running)
    : directory_{std::move(directory)},
      init_{static_cast<pid_t>(Fields{running}.count("pid"))},
      routes_{ImageRoutes::from_json(directory_, running)} {}

NodeAccess::NodeAccess(const Directory& directory) : NodeAccess{directory, read_announcement(directory)} {}

void NodeAccess::announce(const Directory& directory, const Record& record, pid_t init) {
  const auto file = announcement_in(directory);
  const auto last = path_exists(file) ? parse_json_or_null(read_file(file)) : Json{};
  const auto routes = ImageRoutes::from_json(directory, last).for_start_of(*record.data_plane);
  auto running = routes.to_json();
  running["pid"] = init;
  write_file(file, to_json(running));
  write_file(directory.hub().path / "resolv.conf",
             fmt::format("nameserver {}\nsearch default.svc.cluster.local svc.cluster.local "
                         "cluster.local\noptions ndots:5\n",
                         address_of(HubAddress::dns).to_string()));
  write_file(directory.hub().path / "nsswitch.conf", with_plain_lookups("/etc/nsswitch.conf"));
  routes.write_all();
}

oci::Reference NodeAccess::place_of(const oci::Reference& name) const {
  return {registry(), routes_.repository_of(name), name.tag, name.digest};
}

oci::PushReport NodeAccess::load(const oci::ArchivedImage& image, const oci::Reference& name,
                                 const Progress& progress, const Deadline& deadline, Unpack unpack) const {
  if (!unpack) unpack = std::bind_front(ask_to_unpack, directory_);
  if (const auto digests = image.digests();
      !name.digest.empty() && std::ranges::count(digests, name.digest) == 0) {
    throw Error{fmt::format("wrong digest in {}: the image's is {}", name.to_string(), digests.front()),
                "name it by a tag alone"};
  }
  const auto usable = as_containerd_finds_it(image, name, progress);
  const auto loading = ImageLedger{directory_}.lock(ImageLedger::Purpose::loading, deadline);
  // When the registry or containerd is restarted halfway, what comes back may be any kind of error.
  return retry_up_to(
      most_deliveries, [&] { return deliver(usable, name, progress, deadline, unpack); },
      [](const Error& error) { return dynamic_cast<const TimedOut*>(&error) == nullptr; });
}

oci::PushReport NodeAccess::deliver(const oci::ArchivedImage& image, const oci::Reference& name,
                                    const Progress& progress, const Deadline& deadline,
                                    const Unpack& unpack) const {
  const ImageLedger ledger{directory_};
  const auto digests = image.digests();
  const auto aliases = routes_.open_to(name);
  const auto place = place_of(name);
  ImageNote note{place.repository, digests.front(), {digests.begin() + 1, digests.end()}};
  ledger.add(note);

  // By digest first, so that no tag moves to an image that containerd cannot unpack.
  auto report = oci::push(image.image, place.at(note.digest), progress, deadline);
  for (const auto& index : image.indexes) push_as_blob(index, place, deadline);
  progress.status("unpacking " + name.to_string());
  std::vector<std::string> names;
  for (const auto& alias : aliases) {
    for (const auto& digest : digests) names.push_back(alias.at(digest).to_string());
  }
  unpack(std::exchange(names, {}), deadline);
  if (name.tag.empty()) {
    note.pinned = true;
    ledger.add(note);
    return report;
  }

  oci::push(image.image, {place.registry, place.repository, place.tag}, progress, deadline);
  for (const auto& alias : aliases) names.push_back(alias.name() + ":" + name.tag);
  unpack(names, deadline);
  return report;
}

std::optional<oci::Image> NodeAccess::find(const oci::Reference& name, const Deadline& deadline) const {
  try {
    return oci::pull(place_of(name), oci::Platform::host(), {}, deadline);
  } catch (const oci::RegistryError& error) {
    if (error.status() != 404) throw;
    return std::nullopt;
  }
}

std::vector<NodeImage> NodeAccess::list_images(const Deadline& deadline) const {
  return ask_for_images(directory_, deadline);
}

std::vector<NodeImage> NodeAccess::remove_images(const std::vector<oci::Reference>& names, bool force,
                                                 const Deadline& deadline) const {
  return ask_to_remove(directory_, names, force, deadline);
}

void NodeAccess::put_on_network(Command& command) const {
  const auto files = directory_.hub().path;
  command.prepare = sandbox::visiting_network(init_, files / "resolv.conf", files / "nsswitch.conf");
  const auto runtime = runtime_relay_in(directory_.path()).string();
  command.environment.insert({{"CONTAINER_RUNTIME_ENDPOINT", "unix://" + runtime},
                              {"CONTAINERD_ADDRESS", runtime},
                              {"CONTAINERD_NAMESPACE", "k8s.io"}});
}

}  // namespace slipway::cluster
