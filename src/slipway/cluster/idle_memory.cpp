#include "slipway/cluster/idle_memory.hpp"

#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <span>

namespace slipway::cluster {
namespace {

int unmap_unwritten_segments(dl_phdr_info* library, std::size_t, void*) {
  const auto page = static_cast<ElfW(Addr)>(getpagesize());
  for (const auto& segment : std::span{library->dlpi_phdr, library->dlpi_phnum}) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
    // Only whole pages, since one at the edge may be shared with data.
    const auto start = library->dlpi_addr + segment.p_vaddr;
    const auto first = (start + page - 1) / page * page;
    const auto end = (start + segment.p_filesz) / page * page;
    if (first < end) madvise(reinterpret_cast<void*>(first), end - first, MADV_DONTNEED);
  }
  return 0;
}

}  // namespace

void shed_idle_memory() {
  malloc_trim(0);
  dl_iterate_phdr(unmap_unwritten_segments, nullptr);
}

}  // namespace slipway::cluster
