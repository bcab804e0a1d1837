#include "slipway/cluster/node/images/keeper.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/backoff.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/cluster/node/access.hpp"
#include "slipway/cluster/node/images/garbage.hpp"
#include "slipway/cluster/servers/sandboxed.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

constexpr auto only_key = "images";
/// Changes come in bursts.
constexpr auto first_pause = 2s;
constexpr auto longest_pause = 5min;
constexpr std::size_t paths_at_once = 200;

kube::Collection pod_names() {
  auto pods = all_of(kube::builtin::pods());
  pods.metadata_only = true;
  return pods;
}

/// What an object that uses the image under this very name would mention.
std::set<std::string> mentions_of(const NodeImage& image) {
  std::set mentions{image.name.to_string()};
  for (const auto& digest : image.digests) {
    mentions.insert(image.name.tag.empty() ? digest : image.name.at(digest).to_string());
  }
  return mentions;
}

/// Throws an `Error` for a name that means none of them.
std::vector<NodeImage> select_images(const std::vector<NodeImage>& all,
                                     const std::vector<oci::Reference>& names, const ImageRoutes& routes) {
  std::vector<NodeImage> selected;
  auto rest = all;
  for (const auto& name : names) {
    const auto is_meant = [asked = routes.canonical(name.to_string()).value_or(name)](const NodeImage& each) {
      return each.is_called(asked);
    };
    if (std::ranges::none_of(all, is_meant)) {
      throw Error{"the node has no image " + name.to_string(),
                  "see those that it has with: slipway image list"};
    }
    std::ranges::copy_if(rest, std::back_inserter(selected), is_meant);
    std::erase_if(rest, is_meant);
  }
  return selected;
}

}  // namespace

ImageKeeper::ImageKeeper(const Directory& directory, kube::Client& client, const sandbox::Sandbox& hub,
                         ImageSupply& nodes, RegistryTraffic& traffic, Progress progress)
    : directory_{directory},
      client_{client},
      hub_{hub},
      nodes_{nodes},
      traffic_{traffic},
      progress_{std::move(progress)},
      routes_{NodeAccess{directory_}.routes()},
      worker_{[this](const std::stop_token& stop) { look(stop); }},
      pods_{client,
            pod_names(),
            {.on_event =
                 [this](const kube::WatchEvent& event) {
                   if (event.type != kube::WatchEvent::Type::changed) look_soon();
                 },
             .on_trouble = [this](const Error& error) { progress_.warning(error.message()); },
             .is_wanted = [](const Json&) { return false; }}} {
  traffic_.on_change([this] { look_soon(); });
}

ImageKeeper::~ImageKeeper() {
  worker_.request_stop();  // it may hold the traffic, or the lock that a request waits for
  traffic_.on_change({});
}

std::vector<NodeImage> ImageKeeper::list(const Deadline& deadline) {
  std::unique_lock lock{mutex_};
  auto images = take_inventory(deadline).list();
  lock.unlock();
  find_users(images, deadline);
  return images;
}

void ImageKeeper::find_users(std::vector<NodeImage>& images, const Deadline& deadline) {
  std::set<std::string> wanted;
  for (const auto& image : images) wanted.merge(mentions_of(image));
  const auto users = find_image_users(client_, routes_, wanted, deadline);
  for (auto& image : images) {
    const auto mentions = mentions_of(image);
    for (const auto& user : users) {
      if (std::ranges::find_first_of(user.mentions, mentions) != user.mentions.end())
        image.users.push_back(user.label);
    }
  }
}

std::vector<NodeImage> ImageKeeper::remove(const std::vector<oci::Reference>& names, bool force,
                                           const Deadline& deadline) {
  std::optional no_loads = ledger_.lock(ImageLedger::Purpose::freeing, deadline);
  const std::scoped_lock lock{mutex_};
  auto images = select_images(take_inventory(deadline).list(), names, routes_);
  if (!force) find_users(images, deadline);
  for (const auto& image : images) {
    if (image.users.empty()) continue;
    throw Error{fmt::format("{} is used by {}", image.name.to_string(), image.describe_users()),
                hint_for(Cause::image_in_use)};
  }
  traffic_.hold(deadline, [&](const std::set<std::string>&) {
    const auto inventory = take_inventory(deadline);
    // What has begun is finished, even if the asker leaves.
    const auto to_the_end = deadline.with_stop(worker_.get_stop_token());
    for (const auto& image : images) carry_out(inventory.removal_of(image), to_the_end);
  });
  for (const auto& image : images) traffic_.release(image.digests.front());
  no_loads.reset();
  if (!try_to_free_garbage(worker_.get_stop_token())) look_soon();
  return images;
}

void ImageKeeper::look_soon() {
  tries_ = 0;
  queue_.add(only_key, first_pause);
}

void ImageKeeper::look(const std::stop_token& stop) try {
  while (queue_.take(stop)) {
    queue_.done(only_key);
    const std::scoped_lock lock{mutex_};
    if (!try_to_free_garbage(stop)) queue_.add(only_key, pause_after(++tries_, first_pause, longest_pause));
  }
} catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): this is how it ends
}

bool ImageKeeper::try_to_free_garbage(const std::stop_token& stop) try {
  const bool is_done = free_garbage(Deadline{10min, stop});
  last_trouble_.clear();
  return is_done;
} catch (const Cancelled&) {
  throw;
} catch (const std::exception& error) {
  if (std::exchange(last_trouble_, error.what()) != error.what())
    progress_.warning("cannot free images: " + last_trouble_);
  return false;
}

/// Returns false if something had to be left whose end no event will tell of: a push, a load or a container.
bool ImageKeeper::free_garbage(const Deadline& deadline) {
  const auto is_used = [this](const std::string& mention) { return users_ && users_->covers(mention); };
  const auto inventory = take_inventory(deadline);
  const bool has_uploads = !inventory.registry.uploads.empty();
  if (users_ && users_->is_outdated()) users_.reset();
  if (find_garbage(inventory, is_used).empty()) return !has_uploads;

  std::set<std::string> asked;
  find_garbage(inventory, [&](const std::string& mention) {
    asked.insert(mention);
    return false;
  });
  auto users = find_image_users(client_, routes_, asked, deadline);
  users_.emplace(client_, routes_, std::move(users), [this] { look_soon(); });
  if (find_garbage(inventory, is_used).empty()) return !has_uploads;

  const auto no_loads = ledger_.try_lock(ImageLedger::Purpose::freeing);
  if (!no_loads) return false;
  // Pushes and pulls have gone on meanwhile. What they have made garbage waits for the next look.
  const auto running = images_in_use(deadline);
  const auto is_needed = [&](const std::string& mention) {
    return !asked.contains(mention) || is_used(mention) || running.contains(mention);
  };
  traffic_.hold(deadline, [&](const std::set<std::string>& claimed) {
    if (claimed.contains(RegistryTraffic::unnamed_blob)) return;
    carry_out(find_garbage(take_inventory(deadline), is_needed, claimed), deadline);
  });
  return !has_uploads && find_garbage(take_inventory(deadline), is_used).empty();
}

std::set<std::string> ImageKeeper::images_in_use(const Deadline& deadline) const {
  std::mutex mutex;
  std::set<std::string> all;
  nodes_.for_each(deadline, [&](const ContainerRuntime& runtime, const Deadline& while_present) {
    auto own = runtime.images_in_use(while_present);
    const std::scoped_lock lock{mutex};
    all.merge(own);
  });
  return all;
}

ImageInventory ImageKeeper::take_inventory(const Deadline& deadline) const {
  auto unpacked = nodes_.images(deadline);
  return {routes_, RegistryContents::read(storage_in(directory_.hub().root())), ledger_.read(),
          std::move(unpacked)};
}

void ImageKeeper::carry_out(const Removals& removals, const Deadline& deadline) const {
  for (const auto& note : removals.new_notes) ledger_.add(note);
  nodes_.for_each(deadline, [&](const ContainerRuntime& runtime, const Deadline& while_present) {
    for (const auto& name : removals.runtime_names) runtime.remove_name(name, while_present);
    for (const auto& id : removals.runtime_images) runtime.remove_image(id, while_present);
  });
  for (std::span paths{removals.paths}; !paths.empty();) {
    const auto batch = paths.first(std::min(paths.size(), paths_at_once));
    auto command = tool_command({"rm", "-rf"});
    for (const auto& path : batch) command.arguments.push_back(storage_in("/") / path);
    hub_.run(command, deadline);
    paths = paths.subspan(batch.size());
  }
  for (const auto& note : removals.old_notes) ledger_.remove(note);
}

}  // namespace slipway::cluster
