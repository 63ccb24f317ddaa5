#include "api/load_whisper.h"

#include "api/devices.h"
#include "base/fail.h"
#include "hub/resolve.h"
#include "models/whisper.h"

namespace hearth::api {

speech::Whisper load_whisper(const std::string& name, const ModelOptions& options) {
  constexpr int kMostThreads = 1024;
  if (options.threads < 0 || options.threads > kMostThreads) {
    fail<OptionError>("the number of threads must be from 0 to {}, not {}", kMostThreads, options.threads);
  }
  // A wrong name should not wait for a download.
  choose_device(options.device);

  const auto checkpoint = formats::open_whisper_checkpoint(hub::resolve_model(name, options.on_download));
  graph::Module module = models::build_whisper(checkpoint, options.word_timestamps, speech::kCacheSlots);
  return {checkpoint, choose_device(options.device).load(std::move(module), options), options.word_timestamps};
}

}  // namespace hearth::api
