#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string_view>
#include <utility>

namespace hearth {

/// Page-aligned memory that costs nothing until it is touched, and returns to the system when destroyed.
class Mapping {
 public:
  Mapping() = default;
  Mapping(Mapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Mapping();

  /// A whole file, read-only.
  static Mapping of_file(const std::filesystem::path& path);
  static Mapping zeroed(std::size_t size);

  /// Fewer page faults and TLB misses, for memory that is filled from its start. It is only a hint.
  void prefer_huge_pages() const;

  std::byte* data() const { return bytes_.data(); }
  std::size_t size() const { return bytes_.size(); }
  std::span<const std::byte> bytes() const { return bytes_; }
  std::string_view text() const { return {reinterpret_cast<const char*>(data()), size()}; }

 private:
  explicit Mapping(std::span<std::byte> bytes) : bytes_(bytes) {}
  std::span<std::byte> bytes_;
};

/// Takes the pages of part of a mapped file out of this process's memory. They come back if read again.
void release_file_pages(std::span<const std::byte> bytes);

}  // namespace hearth
