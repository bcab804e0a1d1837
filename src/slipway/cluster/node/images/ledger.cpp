#include "slipway/cluster/node/images/ledger.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <cerrno>

#include "slipway/base/backoff.hpp"
#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/system_error.hpp"
#include "slipway/document/fields.hpp"
#include "slipway/document/json.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

std::string format_note(const ImageNote& note) {
  return to_json(note.to_json());
}

}  // namespace

JsonObject ImageNote::to_json() const {
  return {{"repository", repository},
          {"digest", digest},
          {"indexes", to_json_array(indexes)},
          {"pinned", pinned}};
}

ImageNote ImageNote::from(const Fields& fields) {
  return {fields.text("repository"), fields.text("digest"), fields.texts("indexes"), fields.flag("pinned")};
}

std::optional<Fd> ImageLedger::try_lock(Purpose purpose) const {
  make_private_directories(directory_);
  auto file = open_file(directory_ / "lock", O_RDWR | O_CREAT);
  if (flock(file.get(), LOCK_NB | (purpose == Purpose::loading ? LOCK_SH : LOCK_EX)) == 0) return file;
  if (errno != EWOULDBLOCK) throw_system_error("cannot lock " + directory_.string());
  return std::nullopt;
}

Fd ImageLedger::lock(Purpose purpose, const Deadline& deadline) const {
  if (auto taken = poll_until({1ms, 25ms}, deadline, [&] { return try_lock(purpose); }))
    return std::move(*taken);
  throw TimedOut{purpose == Purpose::loading ? "the node is still freeing images"
                                             : "an image is still being loaded"};
}

std::vector<ImageNote> ImageLedger::read() const {
  std::vector<ImageNote> notes;
  for (const auto& file : list_directory(directory_)) {
    if (file.extension() != ".json") continue;
    const auto text = read_file(file);
    if (text.find_first_not_of('\0') == std::string::npos) continue;  // after a loss of power
    try {
      const auto json = parse_json(text);
      notes.push_back(ImageNote::from(Fields{json}));
    } catch (const Error& error) {
      throw Error{fmt::format("cannot read {}: {}", file.string(), error.message()),
                  "delete that file, and load its image again"};
    }
  }
  return notes;
}

Path ImageLedger::file_of(const ImageNote& note) const {
  return directory_ / (sha256_hex(format_note(note)) + ".json");
}

void ImageLedger::add(const ImageNote& note) const {
  note.pinned ? write_file_durably(file_of(note), format_note(note))
              : write_file(file_of(note), format_note(note));
}

void ImageLedger::remove(const ImageNote& note) const {
  remove_tree(file_of(note));
}

}  // namespace slipway::cluster
