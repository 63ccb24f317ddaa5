#include "speech/recording/speech_transcription.h"

#include <deque>

#include "speech/frames.h"
#include "speech/option_check.h"
#include "speech/recording/copy_editor.h"
#include "speech/recording/even_loudness.h"
#include "speech/recording/guessed_languages.h"
#include "speech/recording/passage_languages.h"
#include "speech/transcript_builder.h"

namespace hearth::speech {
namespace {

constexpr int kClosingPause = 300;

/// A chunk is started, heard, given its language, edited and added to the transcript. The middle steps look at the
/// chunks that follow it, so each has a short queue before it.
class SpeechPipeline {
 public:
  SpeechPipeline(ChunkRecognizer& recognizer, const TranscribeOptions& options, WorkClass work_class)
      : options_(options),
        max_in_flight_(recognizer.policy().max_in_flight),
        language_(chosen_language(options, recognizer.traits())),
        builder_(options, language_),
        hearer_(recognizer, options, builder_.steering(), work_class),
        languages_(hearer_, candidate_languages(options, recognizer.traits())),
        editor_(hearer_, options, recognizer.traits()) {
    if (language_.empty() && !recognizer.traits().detects_language && !options.commands)
      guessed_.emplace(hearer_, options.offset);
  }

  void add(std::vector<AudioChunk> chunks) {
    for (AudioChunk& chunk : chunks) {
      while (started_.size() >= max_in_flight_) collect_oldest();
      if (is_satisfied()) return;
      if (!options_.commands) even_out_loudness(chunk);
      std::vector<float> bias = languages_.bias(chunk);
      started_.push_back(hearer_.start(std::move(chunk), {language_, std::move(bias)}));
    }
    while (!started_.empty() && started_.front().pending->ready()) collect_oldest();
  }

  /// Whether only the language was wanted, and is known.
  bool is_satisfied() const { return options_.detect_language_only && !builder_.language().empty(); }
  std::optional<double> oldest_start() const {
    return started_.empty() ? std::nullopt : std::optional(seconds_of(started_.front().chunk.audio.start));
  }

  Transcript finish(double duration) && {
    while (!started_.empty()) collect_oldest();
    while (!heard_.empty()) settle_oldest();
    while (!settled_.empty()) write_oldest();
    Transcript transcript = std::move(builder_).finish(duration);
    transcript.windows += discarded_windows_;
    return transcript;
  }

 private:
  void collect_oldest() {
    heard_.push_back(hearer_.finish(std::move(started_.front()), repeated_text_));
    repeated_text_ = heard_.back().is_repetitive ? heard_.back().text() : "";
    started_.pop_front();
    while (can_settle_oldest()) settle_oldest();
    while (can_write_oldest()) write_oldest();
  }

  bool can_settle_oldest() const {
    constexpr std::size_t kMaxHeld = 8;
    if (heard_.empty()) return false;
    std::int64_t later_speech = -heard_.front().chunk.speech_frames();
    for (const HeardChunk& each : heard_) later_speech += each.chunk.speech_frames();
    const bool is_open = guessed_ || !heard_.front().results[0].language_logprobs.empty();
    return !is_open || later_speech >= LanguageTracker::kEnoughFrames || heard_.size() > kMaxHeld;
  }

  void settle_oldest() {
    HeardChunk oldest = std::move(heard_.front());
    heard_.pop_front();
    for (HeardChunk& passage :
         guessed_ ? guessed_->settle(std::move(oldest), heard_) : languages_.settle(std::move(oldest), heard_)) {
      // The editor wants the next chunk that has text. One without any can be counted out of turn.
      if (passage.segments().empty() && !settled_.empty()) {
        write(std::move(passage));
      } else {
        settled_.push_back(std::move(passage));
      }
    }
  }

  bool can_write_oldest() { return settled_.size() > 1 || (!settled_.empty() && settled_.front().segments().empty()); }

  void write_oldest() {
    editor_.edit(settled_.front(), settled_.size() > 1 ? &settled_[1] : nullptr);
    write(std::move(settled_.front()));
    settled_.pop_front();
  }

  void write(HeardChunk heard) {
    discarded_windows_ += heard.discarded_windows;
    for (ChunkResult& result : heard.results) builder_.add(std::move(result), heard.chunk.audio, heard.chunk.speech);
  }

  const TranscribeOptions& options_;
  std::size_t max_in_flight_;
  std::string_view language_;
  TranscriptBuilder builder_;
  ChunkHearer hearer_;
  PassageLanguages languages_;
  std::optional<GuessedLanguages> guessed_;
  CopyEditor editor_;
  std::deque<ChunkHearer::Started> started_;
  std::deque<HeardChunk> heard_;
  std::deque<HeardChunk> settled_;
  std::string repeated_text_;
  int discarded_windows_ = 0;
};

}  // namespace

Transcript transcribe_speech(ChunkRecognizer& recognizer, media::AudioSource& audio, const TranscribeOptions& options,
                             WorkClass work_class) {
  constexpr std::size_t kBlockSamples = std::size_t{kMaxChunkFrames} * kSamplesPerFrame;
  const auto samples = std::make_unique_for_overwrite<float[]>(kBlockSamples);
  std::size_t count = audio.read({samples.get(), kBlockSamples});
  if (count == kBlockSamples) work_class = WorkClass::batch;
  // Noise around a command is no masked speech. With sentences, a chunk reaches back instead, as it does on live audio.
  constexpr std::size_t kMaxCommandSamples = std::size_t{5} * media::kSampleRate;
  const bool has_commands = options.commands != nullptr;
  SpeechCutter cutter(recognizer.vad(), Chunker(kClosingPause, /*reaches_back=*/has_commands), work_class,
                      /*looks_ahead=*/!has_commands && count > kMaxCommandSamples);
  SpeechPipeline pipeline(recognizer, options, work_class);
  for (; count > 0 && !pipeline.is_satisfied(); count = audio.read({samples.get(), kBlockSamples})) {
    if (options.should_cancel && options.should_cancel()) throw Cancelled();
    if (options.on_progress)
      options.on_progress({pipeline.oldest_start().value_or(cutter.seconds_passed()), audio.expected_seconds()});
    pipeline.add(cutter.push({samples.get(), count}));
  }
  pipeline.add(cutter.flush());
  return std::move(pipeline).finish(cutter.seconds_received());
}

}  // namespace hearth::speech
