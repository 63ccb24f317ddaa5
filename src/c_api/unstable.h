// What hearth.faster_whisper needs beyond hearth.h. Only the Python package of the same version may call these.

#pragma once

#include "hearth/hearth.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Gives the model's "family", and the codes of its "languages".
hearth_status hearth_unstable_traits(const hearth_speech_model* model, char** result);
/// Gives the codes of the languages that any Whisper model knows.
hearth_status hearth_unstable_whisper_languages(char** result);
/// Gives an object with each language's probability, for the first 30 s.
hearth_status hearth_unstable_detect_language(const hearth_speech_model* model, const float* samples, size_t count,
                                              hearth_callback callback, void* context, char** result);
/// As hearth_transcribe(), for one of the many pieces of a recording.
hearth_status hearth_unstable_transcribe_piece(const hearth_speech_model* model, const float* samples, size_t count,
                                               const char* options, hearth_callback callback, void* context,
                                               char** result);
/// Gives an array with the probability of speech for each whole 512 samples.
hearth_status hearth_unstable_detect_voice(const float* samples, size_t count, hearth_callback callback, void* context,
                                           char** result);
/// Writes a file's samples to `output`, as floats. `channel` counts from 1, and 0 mixes them.
hearth_status hearth_unstable_decode(int descriptor, const char* name, int channel, int output,
                                     hearth_callback callback, void* context);

#ifdef __cplusplus
}
#endif
