#pragma once

#include <array>
#include <list>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace hearth::text {

/// Stands for a page's tokens and all before them.
using PageKey = std::array<unsigned char, 32>;

/// `salt` holds whatever else the page's contents depend on.
PageKey next_page_key(const PageKey& previous, std::span<const int> tokens, std::string_view salt);

/// Who uses which page of the attention cache. A full page never changes, so any number of sequences may share it, and
/// it can still be found after its last user has left, until its room is needed.
class PagePool {
 public:
  explicit PagePool(int size) : size_(size) {}

  /// Pages that nobody holds.
  int available() const { return size_ - held_; }
  /// One must be available.
  int take();
  std::optional<int> find(const PageKey& key) const;
  bool is_held(int page) const { return pages_[page].users > 0; }
  void share(int page);
  /// Lets others find a page that is full, or the start of one that they may copy. A page may have several keys.
  void publish(int page, const PageKey& key);
  /// A sequence's pages. Its last are the first to be reused.
  void release(std::span<const int> pages);

 private:
  struct Page {
    int users = 0;
    std::vector<PageKey> keys;
    std::list<int>::iterator place_in_idle;
  };

  int size_;
  int held_ = 0;
  /// Grows only when it must, since a page takes memory once it has been used.
  std::vector<Page> pages_;
  std::vector<int> blank_;
  /// Published but not held, the longest unused first.
  std::list<int> idle_;
  std::map<PageKey, int> published_;
};

}  // namespace hearth::text
