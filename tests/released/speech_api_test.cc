#include <gtest/gtest.h>

#include <fstream>
#include <future>

#include "hearth/speech_model.h"

namespace {

const hearth::SpeechModel& tiny() {
  static const hearth::SpeechModel model = hearth::SpeechModel::load("tiny");
  return model;
}

std::vector<float> kitchen_samples() {
  constexpr int kWavHeaderBytes = 44;
  std::ifstream file(KITCHEN_WAV, std::ios::binary);
  file.seekg(kWavHeaderBytes);
  std::vector<float> samples;
  for (std::int16_t sample = 0; file.read(reinterpret_cast<char*>(&sample), sizeof sample);) {
    samples.push_back(static_cast<float>(sample) / 32768);
  }
  return samples;
}

testing::AssertionResult says_kitchen(const std::string& text) {
  return testing::AssertionResult(text.find("kitchen") != std::string::npos) << text;
}

TEST(ReleasedSpeech, TranscribesSamplesAndFilesFromSeveralThreads) {
  auto from_file = std::async(std::launch::async, [copy = tiny()] { return copy.transcribe_file(KITCHEN_WAV); });
  for (const hearth::Transcript& transcript : {tiny().transcribe(kitchen_samples()), from_file.get()}) {
    EXPECT_TRUE(says_kitchen(transcript.text));
    EXPECT_EQ(transcript.language, "en");
    EXPECT_GT(transcript.language_probability, 0.5);
    EXPECT_NEAR(transcript.duration, 3.7, 0.01);
    EXPECT_GE(transcript.windows, 1);
    EXPECT_FALSE(transcript.translated);
    EXPECT_TRUE(transcript.segments.at(0).text.starts_with(' '));
    EXPECT_FALSE(transcript.segments.at(0).tokens.empty());
    EXPECT_TRUE(transcript.segments.at(0).words.empty());
  }
}

TEST(ReleasedSpeech, GivesWordsSegmentsAndProgress) {
  std::string segments;
  hearth::Progress progress;
  const hearth::Transcript transcript =
      tiny().transcribe_file(std::filesystem::path(KITCHEN_WAV),
                             {.language = "English",
                              .word_timestamps = true,
                              .on_progress = [&](const hearth::Progress& latest) { progress = latest; },
                              .on_segment = [&](const hearth::Segment& segment) { segments += segment.text; },
                              .should_cancel = [] { return false; }});
  EXPECT_EQ(segments, " " + transcript.text);
  EXPECT_NEAR(progress.seconds_done, 3.7, 0.5);
  EXPECT_NEAR(progress.seconds_total.value(), 3.7, 0.01);
  const hearth::Word& word = transcript.segments.at(0).words.at(3);
  EXPECT_EQ(word.text, " kitchen");
  EXPECT_TRUE(word.start > 0.2 && word.start < word.end && word.end < 2 && word.probability > 0.3);
}

TEST(ReleasedSpeech, TakesEveryOption) {
  using hearth::Windowing;
  for (const Windowing windowing : {Windowing::speech, Windowing::sequential, Windowing::full}) {
    const hearth::Transcript transcript = tiny().transcribe(kitchen_samples(), {.language = "en",
                                                                                .translate = true,
                                                                                .windowing = windowing,
                                                                                .segment_timestamps = false,
                                                                                .offset = 0.05,
                                                                                .duration = 3,
                                                                                .prompt = "At home.",
                                                                                .carry_prompt = true,
                                                                                .max_context = 100,
                                                                                .beam_size = 2,
                                                                                .best_of = 2,
                                                                                .temperature = 0,
                                                                                .temperature_increment = 0.5F,
                                                                                .compression_ratio_threshold = 3,
                                                                                .logprob_threshold = -2,
                                                                                .no_speech_threshold = 0.9F,
                                                                                .suppress_non_speech = false,
                                                                                .seed = 1});
    EXPECT_TRUE(says_kitchen(transcript.text));
    EXPECT_TRUE(transcript.translated);
    EXPECT_EQ(transcript.segments.size(), 1U);
    EXPECT_NEAR(transcript.duration, 3, 0.01);
  }
  const hearth::Transcript detected = tiny().transcribe(kitchen_samples(), {.detect_language_only = true});
  EXPECT_EQ(detected.language + detected.text, "en");
}

TEST(ReleasedSpeech, Listens) {
  const std::vector<float> samples = kitchen_samples();
  hearth::Listener first = tiny().listen();
  first.push(std::span(samples).first(1000));
  hearth::Listener listener(std::move(first));
  listener.push(std::span(samples).subspan(1000));
  EXPECT_TRUE(says_kitchen(listener.finish().text));

  std::string pieces;
  listener = tiny().listen({.language = "en"},
                           {.on_text = [&](const std::string& piece) { pieces += piece; }, .keep_segments = false});
  listener.push(samples);
  EXPECT_TRUE(listener.finish().segments.empty());
  EXPECT_TRUE(says_kitchen(pieces));
}

TEST(ReleasedSpeech, LoadsWithOptions) {
  for (const hearth::Precision precision : {hearth::Precision::f32, hearth::Precision::int4}) {
    const auto model = hearth::SpeechModel::load(
        "openai/whisper-tiny", {.device = "cpu", .precision = precision, .threads = 2, .word_timestamps = false});
    EXPECT_TRUE(says_kitchen(model.transcribe_file(KITCHEN_WAV, {.language = "en"}).text));
    EXPECT_THROW(model.transcribe_file(KITCHEN_WAV, {.word_timestamps = true}), hearth::OptionError);
  }
}

TEST(ReleasedSpeech, ThrowsItsKindsOfError) {
  EXPECT_THROW(hearth::SpeechModel::load("./absent"), hearth::Error);
  EXPECT_THROW(hearth::SpeechModel::load("tiny", {.device = "abacus"}), hearth::OptionError);
  EXPECT_THROW(tiny().transcribe_file("absent.wav"), hearth::Error);
  EXPECT_THROW(tiny().transcribe_file(KITCHEN_WAV, {.language = "abacus"}), hearth::OptionError);
  EXPECT_THROW(tiny().transcribe_file(KITCHEN_WAV, {.should_cancel = [] { return true; }}), hearth::Cancelled);
}

}  // namespace
