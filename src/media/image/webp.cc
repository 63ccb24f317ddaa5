#include <webp/demux.h>

#include "base/fail.h"
#include "media/image/decoder.h"

namespace hearth::media {
namespace {

[[noreturn]] void fail_webp() { fail<BadImage>("cannot read the WebP: it is damaged or cut short"); }

class WebpDecoder final : public ImageDecoder {
 public:
  explicit WebpDecoder(std::string_view file) : file_{reinterpret_cast<const std::uint8_t*>(file.data()), file.size()} {
    const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> chunks(WebPDemux(&file_), WebPDemuxDelete);
    if (!chunks) fail_webp();
    size = {static_cast<int>(WebPDemuxGetI(chunks.get(), WEBP_FF_CANVAS_WIDTH)),
            static_cast<int>(WebPDemuxGetI(chunks.get(), WEBP_FF_CANVAS_HEIGHT))};
    if (WebPChunkIterator found; WebPDemuxGetChunk(chunks.get(), "EXIF", 1, &found) != 0) {
      exif = {reinterpret_cast<const char*>(found.chunk.bytes), found.chunk.size};
    }
  }

  /// The decoder for animations takes still images too.
  Pixels decode() override {
    const std::unique_ptr<WebPAnimDecoder, decltype(&WebPAnimDecoderDelete)> frames(WebPAnimDecoderNew(&file_, nullptr),
                                                                                    WebPAnimDecoderDelete);
    std::uint8_t* rgba = nullptr;
    int time = 0;
    if (!frames || WebPAnimDecoderGetNext(frames.get(), &rgba, &time) == 0) fail_webp();
    return on_white(rgba);
  }

 private:
  WebPData file_;
};

}  // namespace

std::unique_ptr<ImageDecoder> open_webp(std::string_view file) { return std::make_unique<WebpDecoder>(file); }

}  // namespace hearth::media
