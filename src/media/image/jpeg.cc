#include <cstdio>

#include "base/fail.h"
#include "media/image/decoder.h"
#include "media/image/exif.h"

// These need <cstdio> first.
#include <jpeglib.h>
// And this needs the one above.
#include <jerror.h>

namespace hearth::media {
namespace {

/// Each scan walks the whole image, however few bytes it has. Real files have about ten.
constexpr int kMaxScans = 64;

[[noreturn]] void fail_jpeg(j_common_ptr state) {
  char message[JMSG_LENGTH_MAX];
  state->err->format_message(state, message);
  fail<BadImage>("cannot read the JPEG: {}", message);
}

/// The library would fill in what is missing with grey. Its other warnings are about quirks that many cameras have.
void fail_if_pixels_are_lost(j_common_ptr state, int /*level*/) {
  const int code = state->err->msg_code;
  if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC)
    fail_jpeg(state);
}

void limit_scans(j_common_ptr state) {
  if (reinterpret_cast<j_decompress_ptr>(state)->input_scan_number > kMaxScans)
    fail<BadImage>("cannot read the JPEG: it has over {} scans", kMaxScans);
}

class JpegDecoder final : public ImageDecoder {
 public:
  explicit JpegDecoder(std::string_view file) {
    state_.err = jpeg_std_error(&errors_);
    errors_.error_exit = fail_jpeg;
    errors_.emit_message = fail_if_pixels_are_lost;
    jpeg_create_decompress(&state_);
    state_.progress = &progress_;
    jpeg_mem_src(&state_, reinterpret_cast<const unsigned char*>(file.data()), file.size());
    jpeg_save_markers(&state_, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(&state_, TRUE);
    size = {static_cast<int>(state_.image_width), static_cast<int>(state_.image_height)};
    for (jpeg_saved_marker_ptr marker = state_.marker_list; marker != nullptr && exif.empty(); marker = marker->next) {
      const std::string_view content(reinterpret_cast<const char*>(marker->data), marker->data_length);
      if (content.starts_with(kExifTag)) exif = content;
    }
  }

  Pixels decode() override {
    const bool is_cmyk = state_.out_color_space == JCS_CMYK;
    if (!is_cmyk) state_.out_color_space = JCS_RGB;
    jpeg_start_decompress(&state_);
    Pixels image(size);
    std::vector<std::uint8_t> inks(4 * size.width);
    for (int y = 0; y < size.height; ++y) {
      std::uint8_t* row = is_cmyk ? inks.data() : image.at(0, y);
      jpeg_read_scanlines(&state_, &row, 1);
      // Files hold the inks inverted.
      for (int x = 0; is_cmyk && x < size.width; ++x) {
        for (int colour = 0; colour < Pixels::kColours; ++colour)
          image.at(x, y)[colour] = (inks[4 * x + colour] * inks[4 * x + 3] + 127) / 255;
      }
    }
    return image;
  }

 private:
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{limit_scans};
  jpeg_decompress_struct state_{};
  std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> owner_{&state_, jpeg_destroy_decompress};
};

}  // namespace

std::unique_ptr<ImageDecoder> open_jpeg(std::string_view file) { return std::make_unique<JpegDecoder>(file); }

}  // namespace hearth::media
