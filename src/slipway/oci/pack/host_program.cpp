#include "slipway/oci/pack/host_program.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <array>

#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/fs/spool.hpp"
#include "slipway/base/process/process.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::oci {
namespace {

template <class Record>
Record read_record(const FileSlice& file, std::uint64_t position) {
  Record record{};
  file.read_at(position, {reinterpret_cast<char*>(&record), sizeof record});
  return record;
}

/// Empty for one that no node runs on.
std::string architecture_of(const Elf64_Ehdr& header) {
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB) return {};
  switch (header.e_machine) {
    case EM_X86_64: return "amd64";
    case EM_AARCH64: return "arm64";
    case EM_PPC64: return "ppc64le";
    case EM_RISCV: return "riscv64";
    default: return {};
  }
}

bool needs_a_library(const FileSlice& file, const Elf64_Phdr& dynamic) {
  for (std::uint64_t at = 0; at < std::min(dynamic.p_filesz, file.size); at += sizeof(Elf64_Dyn)) {
    if (read_record<Elf64_Dyn>(file, dynamic.p_offset + at).d_tag == DT_NEEDED) return true;
  }
  return false;
}

/// ldd prints "NAME => PATH (ADDRESS)" for each library, and for the loader and the kernel's own no arrow.
std::map<std::string, Path> ask_ldd(const Path& file, const Deadline& deadline) {
  const auto listing = run_checked(
      {.arguments = {"ldd", canonical(file)}, .environment = {{"LC_ALL", "C"}, {"LD_PRELOAD", std::nullopt}}},
      deadline);
  std::map<std::string, Path> libraries;
  for (const auto line : split(listing.output, '\n')) {
    const auto [name, place, has_arrow] = cut(trim(line), " => ");
    if (!has_arrow || name.starts_with('/')) continue;
    if (place == "not found") {
      throw Error{fmt::format("{} needs {}, which is not on this machine", file.string(), name),
                  "install that library, or add its directory to LD_LIBRARY_PATH"};
    }
    libraries.emplace(name, place.substr(0, place.rfind(" (0x")));
  }
  return libraries;
}

}  // namespace

std::optional<Linkage> read_linkage(const Path& file, const Deadline& deadline) {
  const auto content = FileSlice::open(file);
  if (content.head(SELFMAG) != ELFMAG) return std::nullopt;
  const auto header = read_record<Elf64_Ehdr>(content, 0);
  Linkage linkage{.architecture = architecture_of(header)};
  if (linkage.architecture.empty()) return linkage;

  bool dynamic = false;
  for (std::size_t index = 0; index < header.e_phnum; ++index) {
    const auto segment = read_record<Elf64_Phdr>(content, header.e_phoff + index * header.e_phentsize);
    if (segment.p_type == PT_DYNAMIC) dynamic = needs_a_library(content, segment);
    if (segment.p_type != PT_INTERP) continue;
    std::array<char, 4096> path{};
    content.read_at(segment.p_offset, std::span{path}.first(path.size() - 1));
    linkage.loader = path.data();
  }
  if (dynamic && linkage.architecture == host_architecture()) linkage.libraries = ask_ldd(file, deadline);
  return linkage;
}

}  // namespace slipway::oci
