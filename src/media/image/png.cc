#include <png.h>

#include "base/fail.h"
#include "media/image/decoder.h"

namespace hearth::media {
namespace {

[[noreturn]] void fail_png(png_structp /*state*/, const char* message) {
  fail<BadImage>("cannot read the PNG: {}", message);
}

void read_png_bytes(png_structp state, png_bytep bytes, std::size_t count) {
  auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(state));
  if (rest.size() < count) fail_png(state, "it is cut short");
  rest.remove_prefix(rest.copy(reinterpret_cast<char*>(bytes), count));
}

struct PngReader {
  PngReader() = default;
  PngReader(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&state, &info, nullptr); }

  png_structp state = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, fail_png, [](png_structp, const char*) {});
  png_infop info = png_create_info_struct(state);
};

class PngDecoder final : public ImageDecoder, PngReader {
 public:
  explicit PngDecoder(std::string_view file) : rest_(file) {
    png_set_read_fn(state, &rest_, read_png_bytes);
    // Text and colour profiles are compressed, and could unpack to any size.
    png_set_keep_unknown_chunks(state, PNG_HANDLE_CHUNK_NEVER, reinterpret_cast<png_const_bytep>("iCCP\0iTXt\0zTXt"),
                                3);
    png_read_info(state, info);
    size = {static_cast<int>(png_get_image_width(state, info)), static_cast<int>(png_get_image_height(state, info))};
    png_uint_32 exif_size = 0;
    png_bytep exif_bytes = nullptr;
    png_get_eXIf_1(state, info, &exif_size, &exif_bytes);
    exif = {reinterpret_cast<const char*>(exif_bytes), exif_size};
  }

  Pixels decode() override {
    png_set_expand(state);
    png_set_scale_16(state);
    png_set_gray_to_rgb(state);
    png_set_add_alpha(state, 0xFFFF, PNG_FILLER_AFTER);
    const int passes = png_set_interlace_handling(state);
    png_read_update_info(state, info);
    const std::size_t stride = png_get_rowbytes(state, info);
    std::vector<std::uint8_t> rgba(stride * size.height);
    for (int row = 0; row < passes * size.height; ++row)
      png_read_row(state, &rgba[row % size.height * stride], nullptr);
    return on_white(rgba.data());
  }

 private:
  std::string_view rest_;
};

}  // namespace

std::unique_ptr<ImageDecoder> open_png(std::string_view file) { return std::make_unique<PngDecoder>(file); }

}  // namespace hearth::media
