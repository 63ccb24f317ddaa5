// Hearth for C, and for any language that can call C. Link with -lhearth.
//
// Options and results are JSON objects in UTF-8, whose keys are the fields of the C++ structs that the comments name.
// Options may be null, and an unknown key is an error. Any number of threads may use one model at once.

#ifndef HEARTH_HEARTH_H_
#define HEARTH_HEARTH_H_

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using)

/// The kinds of hearth/error.h.
typedef enum {
  HEARTH_OK = 0,
  HEARTH_ERROR = 1,
  HEARTH_OPTION_ERROR = 2,
  HEARTH_PROMPT_TOO_LONG = 3,
  HEARTH_BAD_IMAGE = 4,
  HEARTH_CANCELLED = 5
} hearth_status;

/// Runs on the calling thread, and cancels the call by returning anything but 0. It may be null. The events are:
///
///   "download"   a DownloadProgress        "segment"     a Segment
///   "warning"    a string                  "text"        a string: the next piece of a reply or of live text
///   "progress"   a Progress                "reasoning"   a string
///   "poll"       null, about 20 times a second while the call waits
typedef int (*hearth_callback)(void* context, const char* event, const char* json);

typedef struct hearth_speech_model hearth_speech_model;
typedef struct hearth_language_model hearth_language_model;
typedef struct hearth_commands hearth_commands;
typedef struct hearth_listener hearth_listener;

// NOLINTEND(modernize-use-using)

const char* hearth_version(void);
/// Why this thread's last call failed. It lasts until the next one does.
const char* hearth_last_error(void);
/// For each `result`. This and the other functions that free take null too.
void hearth_free(char* result);

/// Takes ModelOptions.
hearth_status hearth_load_speech_model(const char* name, const char* options, hearth_callback callback, void* context,
                                       hearth_speech_model** model);
void hearth_free_speech_model(hearth_speech_model* model);

/// `sources` is {"home": PATH, "sentences": [PATH, ...]}.
hearth_status hearth_load_commands(const char* sources, hearth_commands** commands);
void hearth_free_commands(hearth_commands* commands);

// These three take TranscribeOptions, and give a Transcript. `commands` may be null.

/// Mono, 16 kHz, from -1 to 1.
hearth_status hearth_transcribe(const hearth_speech_model* model, const float* samples, size_t count,
                                const char* options, const hearth_commands* commands, hearth_callback callback,
                                void* context, char** result);
hearth_status hearth_transcribe_file(const hearth_speech_model* model, const char* path, const char* options,
                                     const hearth_commands* commands, hearth_callback callback, void* context,
                                     char** result);
/// A file or a pipe, which stays open. `name` is for messages.
hearth_status hearth_transcribe_descriptor(const hearth_speech_model* model, int descriptor, const char* name,
                                           const char* options, const hearth_commands* commands,
                                           hearth_callback callback, void* context, char** result);

/// Takes TranscribeOptions, "keep_segments", and "stream_text", which turns "text" events on. The callback runs within
/// hearth_push() and hearth_finish(). A listener is for one thread at a time, and keeps its model loaded.
hearth_status hearth_listen(const hearth_speech_model* model, const char* options, const hearth_commands* commands,
                            hearth_callback callback, void* context, hearth_listener** listener);
hearth_status hearth_push(hearth_listener* listener, const float* samples, size_t count);
/// Gives a Transcript.
hearth_status hearth_finish(hearth_listener* listener, char** result);
void hearth_free_listener(hearth_listener* listener);

/// Takes ModelOptions.
hearth_status hearth_load_language_model(const char* name, const char* options, hearth_callback callback, void* context,
                                         hearth_language_model** model);
void hearth_free_language_model(hearth_language_model* model);

/// `messages` is an array of Message, with each image's bytes in base64. Takes ChatOptions, but for
/// `logprobs`, `sparse` and `max_draft_tokens`, and gives a Reply.
hearth_status hearth_chat(const hearth_language_model* model, const char* messages, const char* options,
                          hearth_callback callback, void* context, char** result);

#ifdef __cplusplus
}
#endif

#endif  // HEARTH_HEARTH_H_
