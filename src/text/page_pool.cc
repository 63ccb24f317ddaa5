#include "text/page_pool.h"

#include <openssl/sha.h>

#include <string>

namespace hearth::text {

PageKey next_page_key(const PageKey& previous, std::span<const int> tokens, std::string_view salt) {
  std::string bytes(previous.begin(), previous.end());
  bytes += std::to_string(tokens.size()) + ' ';
  bytes.append(reinterpret_cast<const char*>(tokens.data()), tokens.size_bytes()).append(salt);
  PageKey key;
  ::SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), key.data());
  return key;
}

int PagePool::take() {
  int page = static_cast<int>(pages_.size());
  if (!blank_.empty()) {
    page = blank_.back();
    blank_.pop_back();
  } else if (page < size_) {
    pages_.emplace_back();
  } else {
    page = idle_.front();
    idle_.pop_front();
    for (const PageKey& key : pages_[page].keys) published_.erase(key);
  }
  pages_[page] = {.users = 1};
  ++held_;
  return page;
}

std::optional<int> PagePool::find(const PageKey& key) const {
  const auto found = published_.find(key);
  return found == published_.end() ? std::nullopt : std::optional(found->second);
}

void PagePool::share(int page) {
  if (pages_[page].users++ > 0) return;
  idle_.erase(pages_[page].place_in_idle);
  ++held_;
}

void PagePool::publish(int page, const PageKey& key) {
  if (published_.emplace(key, page).second) pages_[page].keys.push_back(key);
}

void PagePool::release(std::span<const int> pages) {
  for (auto page = pages.rbegin(); page != pages.rend(); ++page) {
    Page& state = pages_[*page];
    if (--state.users > 0) continue;
    --held_;
    if (!state.keys.empty()) {
      state.place_in_idle = idle_.insert(idle_.end(), *page);
    } else {
      blank_.push_back(*page);
    }
  }
}

}  // namespace hearth::text
