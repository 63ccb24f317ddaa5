#include "media/byte_input.h"

#include <algorithm>

#include "media/container_header.h"

namespace hearth::media {

ByteInput::ByteInput(ByteSource& source) : source_(source) {
  if (source.head().starts_with("OggS") && (!source.is_seekable() || is_chained())) links_.emplace();
  if (const std::optional<WavHeader> wav = wav_header(source.head())) {
    stated_end_ = wav->data_end;
    if (stated_end_ && source.is_seekable()) {
      judge_stated_end();
      overrides_length_ = has_stale_length_;
      stated_end_.reset();
    } else {
      overrides_length_ = true;
    }
  }
  open_io();
}

void ByteInput::open_io() {
  const auto on_read = [](void* self, std::uint8_t* bytes, int size) {
    return static_cast<ByteInput*>(self)->read(std::span(bytes, size));
  };
  const auto on_seek = [](void* self, std::int64_t offset, int whence) {
    return static_cast<ByteInput*>(self)->seek(offset, whence);
  };
  auto* buffer = static_cast<unsigned char*>(av_malloc(kReadBlockSize));
  if (buffer == nullptr) throw std::bad_alloc();
  io_ = own(
      avio_alloc_context(buffer, kReadBlockSize, /*write_flag=*/0, this, on_read, /*write_packet=*/nullptr, on_seek));
  if (!source_.is_seekable() || links_) io_->seekable = 0;
}

bool ByteInput::is_chained() {
  OggLinks links;
  for (std::uint64_t offset = 0;; offset += kReadBlockSize) {
    const std::string_view bytes = source_.read(offset, kReadBlockSize + OggLinks::kLookahead);
    const std::size_t count = std::min<std::size_t>(bytes.size(), kReadBlockSize);
    if (count == 0) return false;
    if (links.accept(bytes, count) < count) return true;
  }
}

void ByteInput::start_next_link() {
  is_at_next_link_ = false;
  links_.emplace();
  open_io();
}

void ByteInput::judge_stated_end() {
  has_stale_length_ = stated_end_ && !is_trailer(source_.read(*stated_end_, kTrailerProbeBytes));
  if (has_stale_length_) stated_end_.reset();
}

int ByteInput::read(std::span<std::uint8_t> bytes) {
  if (stated_end_ == position_) judge_stated_end();
  const std::size_t wanted =
      stated_end_ ? std::min<std::uint64_t>(bytes.size(), *stated_end_ - position_) : bytes.size();
  const std::string_view found = source_.read(position_, wanted + (links_ ? OggLinks::kLookahead : 0));
  if (source_.has_failed()) return AVERROR(EIO);
  std::size_t count = std::min(wanted, found.size());
  if (links_ && count > 0) {
    count = links_->accept(found, count);
    is_at_next_link_ = count == 0;
  }
  found.copy(reinterpret_cast<char*>(bytes.data()), count);
  position_ += count;
  return count == 0 ? AVERROR_EOF : static_cast<int>(count);
}

std::int64_t ByteInput::seek(std::int64_t offset, int whence) {
  const bool is_seekable = io_->seekable != 0;
  // 0 is how FFmpeg's own pipes say "unknown". Given an error instead, it discards the length in an MP3's header.
  if (whence == AVSEEK_SIZE) return is_seekable ? source_.size().value_or(0) : 0;
  if (!is_seekable) return AVERROR(ESPIPE);
  // FFmpeg turns relative seeks into absolute ones before it calls.
  if (whence != SEEK_SET || offset < 0) return AVERROR(EINVAL);
  position_ = offset;
  return offset;
}

}  // namespace hearth::media
