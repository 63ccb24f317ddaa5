#include "text/text_stream.h"

#include <bit>

#include "formats/valid_utf8.h"
#include "text/marker_search.h"

namespace hearth::text {
namespace {

/// Without a last character that may yet be finished.
std::size_t whole_characters(std::string_view bytes) {
  for (std::size_t back = 1; back <= std::min<std::size_t>(3, bytes.size()); ++back) {
    const std::size_t length = std::countl_one(static_cast<unsigned char>(bytes[bytes.size() - back]));
    if (length != 1) return length > back ? bytes.size() - back : bytes.size();
  }
  return bytes.size();
}

}  // namespace

std::string TextStream::push(std::string_view bytes) {
  held_ += bytes;
  std::size_t stop_at = std::string::npos;
  std::size_t sure = whole_characters(held_);
  for (const std::string& stop : stops_) {
    stop_at = std::min(stop_at, held_.find(stop));
    sure = std::min(sure, possible_start(held_, stop));
  }
  stopped_ = stop_at != std::string::npos;
  if (stopped_) held_.resize(sure = stop_at);
  return release(sure);
}

std::string TextStream::release(std::size_t size) {
  std::string text = formats::valid_utf8(std::string_view(held_).substr(0, size));
  held_.erase(0, size);
  return text;
}

}  // namespace hearth::text
