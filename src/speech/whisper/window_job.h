#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "graph/program.h"
#include "hearth/transcribe_options.h"
#include "speech/command_choice.h"
#include "speech/whisper/guided_decoding.h"
#include "speech/whisper/logit_filter.h"
#include "speech/whisper/search.h"
#include "speech/whisper/segmentation.h"
#include "speech/whisper/token_timing.h"
#include "speech/whisper/whisper.h"

namespace hearth::speech {

struct Window {
  /// [frame][band], for the audio alone: at most kWindowFrames.
  std::vector<float> features;
  /// Earlier text, at most kMaxPromptTokens.
  std::vector<int> prompt;
  /// An index into languages(). Absent, it is detected.
  std::optional<int> language;
  std::uint64_t seed = 0;
  /// Tokens that the result must start with.
  std::vector<int> prefix;
  /// The frame at which speech is known to end. A timestamp that reaches it ends the search.
  std::optional<int> speech_end;
  Steering steering;
  bool is_live = false;
  /// As in ChunkRequest.
  std::vector<float> language_bias;
  /// Of the prefix's tokens.
  std::vector<float> prefix_logprobs;
};

struct WindowResult {
  int language = 0;
  float language_probability = 1;
  /// As in ChunkResult.
  std::vector<float> language_logprobs;
  /// No pieces if the window holds no speech.
  Segmentation segmentation;
  TokenTiming timing;
  float temperature = 0;
  float avg_logprob = 0;
  float compression_ratio = 0;
  float no_speech_prob = 0;
  /// Every token that the search gave, including those after the last whole segment.
  std::vector<int> tokens;
  std::vector<float> logprobs;
  bool redone_in_full = false;
  /// As in ChunkResult.
  bool repeats = false;
  Verdict verdict;
};

/// The windows that jobs add to one encoder run.
struct EncoderInput {
  std::vector<graph::Sequence> sequences;
  std::vector<float> features;
  ShortWindow rows;
};

/// The rows that jobs add to one decoder run.
struct DecoderInput {
  std::vector<graph::Sequence> sequences;
  std::vector<int> tokens;
  std::vector<int> selected_rows;
};

/// One window's way through the model: encoding, language detection, search, fallback and word timing. It runs
/// nothing on its own, so that a scheduler can put many windows into one run.
class WindowJob {
 public:
  enum class Need { encoder, decoder, aligner, nothing };

  WindowJob(const Whisper& whisper, Window window, TranscribeOptions options);

  Need need() const { return need_; }
  /// The mel frames that add_encoder_rows() would add, but for the few rows of a short window's padding.
  int frames_to_encode() const { return may_shorten() ? audio_frames() : kWindowFrames; }
  /// The caller must then make that run, or drop the job.
  void add_encoder_rows(graph::Context& context, EncoderInput& input);
  void add_decoder_rows(graph::Context& context, DecoderInput& input);
  /// Takes the logits of the run that add_decoder_rows() added to.
  void take_logits(const graph::Output& logits);
  /// Whether align() takes the aligner of tokens, and not that of characters. A translation's characters are not the
  /// sounds that were spoken.
  bool times_as_reference() const { return options_.windowing == Windowing::full || options_.translate; }
  void align(graph::Runner& aligner, graph::Context& context, const std::function<void()>& checkpoint);
  WindowResult& result() { return result_; }

 private:
  enum class Phase { detection, prefill, search };

  struct Attempt {
    std::vector<int> tokens;
    float temperature = 0;
    float avg_logprob = 0;
    float compression_ratio = 0;
    Verdict verdict;
    std::vector<float> logprobs;
    bool ended = false;
  };

  int audio_frames() const { return static_cast<int>(window_.features.size()) / whisper_.config.mel_bands; }
  bool may_shorten() const { return options_.windowing != Windowing::full && !result_.redone_in_full; }
  bool is_brief() const;
  void prepare_prefill();
  void take_language(std::span<const float> logits);
  void start_search();
  void advance_search(const graph::Output& logits);
  std::span<const Hypothesis> live() const { return guided_ ? guided_->live() : search_->live(); }
  void judge_search();
  void judge(const Hypothesis& best, Verdict verdict);
  bool loops(const Attempt& attempt) const { return attempt.compression_ratio > options_.compression_ratio_threshold; }
  bool cut_before_repetition(Attempt& attempt) const;
  bool replaces_kept(const Attempt& attempt) const;
  void accept(Attempt attempt);

  const Whisper& whisper_;
  Window window_;
  TranscribeOptions options_;
  LogitFilter filter_;
  Need need_ = Need::encoder;
  Phase phase_ = Phase::detection;
  bool shortened_ = false;

  /// The tokens that precede any search, the index of the start token among them, and their KV cache slots.
  std::vector<int> input_;
  int start_index_ = 0;
  std::vector<int> input_slots_;
  /// The logits after the input, which every attempt starts from.
  std::vector<float> first_logits_;
  int first_selected_row_ = 0;
  int attempt_ = 0;
  float temperature_ = 0;
  std::optional<Attempt> kept_;
  /// A result that repeats the prompt. It stands only if a search without the prompt hears much the same.
  std::optional<Attempt> echo_;
  /// One of the two. With names or sentences, the first attempt is guided.
  std::optional<Search> search_;
  std::optional<GuidedDecoding> guided_;
  WindowResult result_;
};

}  // namespace hearth::speech
