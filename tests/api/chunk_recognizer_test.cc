// Everything above a recognizer, tested with one that is unlike Whisper.

#include "speech/chunk_recognizer.h"

#include <gmock/gmock.h>

#include "api/speech_engine.h"
#include "media/audio_file.h"
#include "speech/frames.h"
#include "speech/scheduler.h"

namespace hearth::speech {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// Gives each job's text back, and fails a job that has none.
struct EchoWorker {
  using Job = std::string;
  using Result = std::string;
  static constexpr std::size_t kMaxBatch = 4;

  EchoWorker(std::vector<std::size_t>& sizes, WorkClass /*work_class*/) : batch_sizes(sizes) {}
  void step(std::list<Task<Job, Result>>& tasks, const std::function<void()>& checkpoint) {
    checkpoint();
    batch_sizes.push_back(tasks.size());
    for (auto& task : tasks) {
      task.attempt([&] {
        if (task.job.empty()) throw Error("no text");
        task.result = task.job;
      });
    }
  }
  void release(Job&) {}

  std::vector<std::size_t>& batch_sizes;
};

TEST(SpeechScheduler, BatchesCallersAndKeepsTheirFailuresApart) {
  Arbiter arbiter;
  std::vector<std::size_t> batch_sizes;
  Scheduler<EchoWorker> scheduler(arbiter, batch_sizes);
  std::optional<Arbiter::Turn> busy(std::in_place, arbiter, WorkClass::live);
  std::vector<Pending<std::string>> results;
  for (const char* text : {"a", "", "c", "d", "e", "cancelled"})
    results.push_back(scheduler.submit(text, WorkClass::batch));
  results.pop_back();
  auto command = scheduler.submit("command", WorkClass::live);
  while (arbiter.waiting() < 2) std::this_thread::yield();
  busy.reset();

  EXPECT_EQ(command.get({}), "command");
  EXPECT_EQ(results[0].get({}), "a");
  EXPECT_THROW(results[1].get({}), Error);
  EXPECT_EQ(results[4].get({}), "e");
  EXPECT_THAT(batch_sizes, ElementsAre(1, 4, 1));
}

/// Knows two languages, guesses German after the fact, and finishes a chunk only when it is waited for.
class Guesser final : public ChunkRecognizer {
 public:
  Guesser()
      : ChunkRecognizer({.family = "Guesser", .languages = {"de", "mt"}}, {.max_in_flight = 6},
                        api::voice_activity_model()) {}

  std::unique_ptr<PendingChunk> start(const ChunkRequest& request, const TranscribeOptions&) override {
    languages.emplace_back(request.language);
    classes.push_back(request.work_class);
    max_in_flight = std::max(max_in_flight, ++in_flight_);
    const Segment segment{" Wort", seconds_of(request.seek), seconds_of(request.seek + request.speech_end)};
    return pending_chunk(Pending<int>(std::async(std::launch::deferred, [] { return 0; }), nullptr),
                         [this, segment](int, double) {
                           --in_flight_;
                           return ChunkResult{.segments = {segment}, .language = "de"};
                         });
  }

  std::vector<std::string> languages;
  std::vector<WorkClass> classes;
  int max_in_flight = 0;

 private:
  int in_flight_ = 0;
};

/// The example, said this many times, with pauses that end a chunk.
std::vector<float> commands(int times) {
  std::vector<float> once(30UL * media::kSampleRate);
  once.resize(media::open_audio_file(HEARTH_SOURCE_DIR "/examples/kitchen.flac")->read(once) + 4 * media::kSampleRate);
  std::vector<float> all;
  for (int time = 0; time < times; ++time) all.insert(all.end(), once.begin(), once.end());
  return all;
}

Transcript hear(Guesser& guesser, const std::vector<float>& samples, const TranscribeOptions& options = {}) {
  media::AudioSamples audio(samples);
  return guesser.transcribe(audio, options, WorkClass::interactive);
}

TEST(ChunkRecognizer, AGuessedLanguageNeitherHoldsChunksBackNorIsForcedOnThem) {
  Guesser guesser;
  const Transcript transcript = hear(guesser, commands(8));
  EXPECT_EQ(transcript.segments.size(), 8);
  EXPECT_EQ(transcript.language, "de");
  EXPECT_EQ(guesser.max_in_flight, 6);
  EXPECT_THAT(guesser.languages, Each(""));
  EXPECT_THAT(guesser.classes, Each(WorkClass::batch));
}

TEST(ChunkRecognizer, PassesOnTheChosenLanguageAndTheClassOfWork) {
  Guesser guesser;
  EXPECT_EQ(hear(guesser, commands(1), {.language = "Maltese"}).language, "mt");
  std::string text;
  const auto stream = guesser.listen({}, {.on_text = [&](const std::string& piece) { text += piece; }});
  stream->push(commands(1));
  EXPECT_EQ(stream->finish().text, "Wort");
  EXPECT_EQ(text, " Wort");
  EXPECT_THAT(guesser.languages, ElementsAre("mt", ""));
  EXPECT_THAT(guesser.classes, ElementsAre(WorkClass::interactive, WorkClass::live));
}

TEST(ChunkRecognizer, RefusesWhatItsTraitsLack) {
  const std::vector<std::pair<TranscribeOptions, std::string>> cases = {
      {{.language = "en"}, "only de, mt"},
      {{.translate = true}, "cannot translate"},
      {{.detect_language_only = true}, "cannot detect"},
      {{.temperature = 0.5F}, "does not sample"},
      {{.prompt = "Aqara"}, "no prompt"},
      {{.beam_size = 2}, "beam size"}};
  Guesser guesser;
  for (const auto& [options, message] : cases)
    EXPECT_THAT([&] { hear(guesser, {}, options); }, ThrowsMessage<OptionError>(HasSubstr(message)));
}

}  // namespace
}  // namespace hearth::speech
