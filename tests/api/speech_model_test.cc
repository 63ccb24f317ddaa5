#include "hearth/speech_model.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>

#include "media/audio_file.h"

namespace hearth {
namespace {

using ::testing::HasSubstr;
using Samples = std::vector<float>;

constexpr std::size_t kSecond = media::kSampleRate;
constexpr const char* kExample = HEARTH_SOURCE_DIR "/examples/kitchen.flac";
const TranscribeOptions kEnglish{.language = "en"};

const SpeechModel& tiny() {
  static const SpeechModel model = SpeechModel::load("tiny");
  return model;
}

/// The example, said this many times, each followed by a pause.
Samples spoken(int times = 1, double pause = 0) {
  Samples once(30 * kSecond);
  once.resize(media::open_audio_file(kExample)->read(once) + static_cast<std::size_t>(pause * kSecond));
  Samples all;
  for (int time = 0; time < times; ++time) all.insert(all.end(), once.begin(), once.end());
  return all;
}

std::size_t count(const std::string& text, const std::string& word) {
  std::size_t found = 0;
  for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) ++found;
  return found;
}

Transcript listen_to(const Samples& samples, std::size_t piece, const TranscribeOptions& options,
                     const ListenOptions& live = {}) {
  Listener listener = tiny().listen(options, live);
  for (std::size_t at = 0; at < samples.size(); at += piece)
    listener.push(std::span(samples).subspan(at, std::min(piece, samples.size() - at)));
  return listener.finish();
}

TEST(SpeechModel, SamplesAndTheirFileGiveTheSameTranscript) {
  const Transcript transcript = tiny().transcribe(spoken());
  EXPECT_THAT(transcript.text, HasSubstr("kitchen lights"));
  EXPECT_EQ(transcript.language, "en");
  EXPECT_EQ(transcript.text, tiny().transcribe_file(kExample).text);
}

TEST(SpeechModel, ReportsProgressAndSegmentsInOrderUnderEachWindowing) {
  const Samples samples = spoken(5, 4);
  for (const Windowing windowing : {Windowing::speech, Windowing::sequential}) {
    std::vector<double> done;
    std::vector<double> times;
    const Transcript transcript = tiny().transcribe(
        samples,
        {.windowing = windowing,
         .max_context = 0,
         .on_progress = [&](const Progress& progress) { done.push_back(progress.seconds_done); },
         .on_segment = [&](const Segment& segment) { times.insert(times.end(), {segment.start, segment.end}); }});
    EXPECT_TRUE(std::ranges::is_sorted(done) && std::ranges::is_sorted(times));
    EXPECT_EQ(times.size(), 2 * transcript.segments.size());
    EXPECT_DOUBLE_EQ(done.back(), static_cast<double>(samples.size()) / kSecond);
    EXPECT_GE(count(transcript.text, "kitchen"), windowing == Windowing::speech ? 5 : 2);
  }
}

TEST(SpeechModel, ACancelledCallLeavesTheModelUsable) {
  int polls = 0;
  EXPECT_THROW(tiny().transcribe(spoken(20), {.should_cancel = [&] { return ++polls > 4; }}), Cancelled);
  EXPECT_THAT(tiny().transcribe(spoken(), kEnglish).text, HasSubstr("kitchen"));
}

TEST(SpeechModel, CallersAtOnceGetWhatEachWouldAlone) {
  const Samples samples = spoken();
  const auto transcribe = [&](int caller) {
    return tiny()
        .transcribe(samples, {.word_timestamps = caller % 3 == 0, .offset = caller * 0.5, .beam_size = 1 + caller % 2})
        .text;
  };
  std::vector<std::future<std::string>> calls(10);
  for (int caller = 0; caller < 10; ++caller) calls[caller] = std::async(std::launch::async, transcribe, caller);
  for (const auto& call : calls) call.wait();
  for (int caller = 0; caller < 10; ++caller) EXPECT_EQ(calls[caller].get(), transcribe(caller));
}

TEST(SpeechModel, AShortCallOvertakesALongOne) {
  std::promise<void> started;
  std::once_flag once;
  std::atomic<bool> short_done = false;
  const TranscribeOptions options{
      .on_segment = [&](const Segment&) { std::call_once(once, [&] { started.set_value(); }); },
      .should_cancel = [&] { return short_done.load(); }};
  auto long_call = std::async(std::launch::async, [&] { tiny().transcribe(spoken(200), options); });
  started.get_future().wait();
  EXPECT_THAT(tiny().transcribe(spoken()).text, HasSubstr("kitchen"));
  short_done = true;
  EXPECT_THROW(long_call.get(), Cancelled);
}

TEST(SpeechModel, WhereEveryAttemptIsDoubtfulTheLikeliestStands) {
  TranscribeOptions options{.language = "en", .temperature_increment = 0, .logprob_threshold = 0};
  const Segment greedy = tiny().transcribe(spoken(), options).segments.at(0);
  options.temperature_increment = 0.5;
  const Segment kept = tiny().transcribe(spoken(), options).segments.at(0);
  EXPECT_GE(kept.avg_logprob, greedy.avg_logprob);
  EXPECT_LT(kept.temperature, 1);
  options.windowing = Windowing::full;
  EXPECT_EQ(tiny().transcribe(spoken(), options).segments.at(0).temperature, 1);
}

TEST(SpeechModel, NoOptionsOverrunTheDecodersPositions) {
  // Hot sampling with no timestamps rambles up to the limit, after the longest prompt there can be.
  TranscribeOptions options{
      .word_timestamps = true, .segment_timestamps = false, .carry_prompt = true, .best_of = 16, .temperature = 1};
  for (int word = 0; word < 600; ++word) options.prompt += " la";
  for (const Windowing windowing : {Windowing::speech, Windowing::full}) {
    options.windowing = windowing;
    for (const Segment& segment : tiny().transcribe(spoken(), options).segments) EXPECT_LE(segment.tokens.size(), 221);
  }
}

TEST(SpeechModel, RefusesWhatItCannotHonour) {
  const std::vector<TranscribeOptions> wrong = {{.language = "klingon"}, {.language = "yue"}, {.offset = NAN},
                                                {.max_context = 224},    {.beam_size = 17},   {.temperature = -1}};
  for (const TranscribeOptions& options : wrong) EXPECT_THROW(tiny().transcribe({}, options), OptionError);
  EXPECT_THROW(SpeechModel::load("tiny", {.device = "abacus"}), OptionError);
  EXPECT_THROW(SpeechModel::load("tiny", {.word_timestamps = false}).transcribe({}, {.word_timestamps = true}),
               OptionError);
  EXPECT_THROW(tiny().listen({.windowing = Windowing::full}), OptionError);
}

TEST(Listener, GivesTheFilesTranscriptHoweverTheAudioArrives) {
  const Samples samples = spoken(1, 0.7);
  const Transcript whole = tiny().transcribe(samples, kEnglish);
  for (const std::size_t piece : {1UL, 333UL, 4 * kSecond}) {
    const Transcript live = listen_to(samples, piece, kEnglish);
    EXPECT_EQ(live.text, whole.text);
    EXPECT_EQ(live.windows, 1);
  }
}

TEST(Listener, TextComesDuringSpeechAndIsNeverTakenBack) {
  const Samples samples = spoken(2, 2);
  std::string pieces;
  std::string segments;
  bool ran_ahead = false;
  const auto on_text = [&](const std::string& text) {
    pieces += text;
    ran_ahead |= pieces.size() > segments.size();
  };
  Listener listener = tiny().listen({.on_segment = [&](const Segment& segment) { segments += segment.text; }},
                                    {.on_text = on_text, .keep_segments = false});
  for (std::size_t at = 0; at < samples.size(); at += kSecond / 2) {
    listener.push(std::span(samples).subspan(at, std::min(kSecond / 2, samples.size() - at)));
    // Another, longer call lets the listener's work finish, however slow the machine is.
    tiny().transcribe(std::span(samples).first(8 * kSecond));
  }
  EXPECT_TRUE(listener.finish().segments.empty());
  EXPECT_TRUE(ran_ahead);
  EXPECT_EQ(pieces, segments);
  EXPECT_EQ(count(pieces, "kitchen"), 2);
  EXPECT_THROW(listener.push(samples), Error);
}

}  // namespace
}  // namespace hearth
