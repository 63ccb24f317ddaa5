#include "base/mapping.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cstdint>

#include "base/fail.h"
#include "base/file_descriptor.h"

namespace hearth {

Mapping::~Mapping() {
  if (!bytes_.empty()) ::munmap(bytes_.data(), bytes_.size());
}

Mapping Mapping::of_file(const std::filesystem::path& path) {
  // O_NONBLOCK keeps a named pipe from holding up the open.
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) fail_errno(path, "open");
  if (!S_ISREG(status.st_mode)) fail("{}: not a regular file", path.string());
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size == 0) return {};
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), 0);
  if (start == MAP_FAILED) fail_errno(path, "map");
  return Mapping({static_cast<std::byte*>(start), size});
}

Mapping Mapping::zeroed(std::size_t size) {
  if (size == 0) return {};
  void* start = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) fail("out of memory: cannot reserve {} MB", size >> 20);
  return Mapping({static_cast<std::byte*>(start), size});
}

void Mapping::prefer_huge_pages() const { ::madvise(data(), size(), MADV_HUGEPAGE); }

void release_file_pages(std::span<const std::byte> bytes) {
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  const std::size_t lead = reinterpret_cast<std::uintptr_t>(bytes.data()) % page;
  ::madvise(const_cast<std::byte*>(bytes.data()) - lead, bytes.size() + lead, MADV_DONTNEED);
}

}  // namespace hearth
