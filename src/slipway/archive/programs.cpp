#include "slipway/archive/programs.hpp"

#include <fcntl.h>

namespace slipway::archive {

void extract_programs(const Path& archive, const std::map<std::string, Path>& wanted,
                      const Deadline& deadline, std::uint64_t limit) {
  const auto file = open_file(archive, O_RDONLY);
  TarReader reader{file.get(), archive.filename(), deadline, limit};
  while (const auto entry = reader.next()) {
    const auto target = wanted.find(Path{entry->path}.filename());
    if (entry->type != TarReader::Entry::Type::file || target == wanted.end()) continue;
    const auto out = open_file(target->second, O_WRONLY | O_CREAT | O_TRUNC, 0755);
    reader.copy_to([&](std::string_view bytes) { write_all(out.get(), bytes); });
  }
}

}  // namespace slipway::archive
