#pragma once

#include <memory>

#include "c_api/options.h"
#include "media/open_file.h"
#include "speech/recognizer.h"

struct hearth_speech_model {
  std::shared_ptr<hearth::speech::Recognizer> recognizer;
};

struct hearth_commands {
  hearth::Commands commands;
};

namespace hearth::c_api {

/// Reads the keys of TranscribeOptions, and leaves any others in `given`. `commands` may be null.
TranscribeOptions read_transcribe_options(Options& given, const hearth_commands* commands, const Events& events);

Json to_json(const Transcript& transcript);

std::span<const float> samples_at(const float* samples, std::size_t count);
media::OpenFile borrow_file(int descriptor, const char* name);

}  // namespace hearth::c_api
