// hearth_latency [--callers N] MODEL THREADS LANGUAGE CLIP...: how long callers of the C++ API wait for short clips.
// With --callers it measures only the throughput.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <format>
#include <iostream>
#include <thread>

#include "hearth/speech_model.h"
#include "media/audio_file.h"

namespace hearth {
namespace {

using Clock = std::chrono::steady_clock;
using Clip = std::vector<float>;

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

Clip read_clip(const std::string& path) {
  Clip samples(30UL * media::kSampleRate);
  samples.resize(media::open_audio_file(path)->read(samples));
  return samples;
}

double clips_per_second(const SpeechModel& model, const TranscribeOptions& options, std::span<const Clip> clips,
                        int callers) {
  std::atomic<std::size_t> next = 0;
  const auto start = Clock::now();
  std::vector<std::jthread> threads(callers);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (std::size_t index = next++; index < clips.size(); index = next++) model.transcribe(clips[index], options);
    });
  }
  threads.clear();
  return 1000.0 * static_cast<double>(clips.size()) / milliseconds_since(start);
}

/// Streams a clip at its real pace, and stops 0.7 s after its last word, as Home Assistant does.
double wait_after_stop(const SpeechModel& model, const TranscribeOptions& options, Clip clip) {
  const Transcript heard = model.transcribe(clip, options);
  const double speech_end = heard.segments.empty() ? heard.duration : heard.segments.back().end;
  clip.resize(static_cast<std::size_t>((speech_end + 0.7) * media::kSampleRate));
  constexpr std::size_t kPiece = media::kSampleRate / 50;
  Listener listener = model.listen(options);
  auto due = Clock::now();
  for (std::size_t at = 0; at + kPiece <= clip.size(); at += kPiece) {
    std::this_thread::sleep_until(due += std::chrono::milliseconds(20));
    listener.push(std::span(clip).subspan(at, kPiece));
  }
  listener.finish();
  return milliseconds_since(due);
}

void print_latencies(std::span<const std::string> arguments) {
  const bool only_throughput = arguments.size() > 1 && arguments[0] == "--callers";
  const int callers = only_throughput ? std::stoi(arguments[1]) : 8;
  if (only_throughput) arguments = arguments.subspan(2);
  if (arguments.size() < 4) throw OptionError("usage: hearth_latency [--callers N] MODEL THREADS LANGUAGE CLIP...");
  const SpeechModel model = SpeechModel::load(arguments[0], {.threads = std::stoi(arguments[1])});
  const TranscribeOptions options{.language = arguments[2]};
  std::vector<Clip> clips;
  for (const std::string& path : arguments.subspan(3)) clips.push_back(read_clip(path));

  clips_per_second(model, options, std::span(clips).first(std::min<std::size_t>(8, clips.size())), 8);
  // The best of several rounds, as other load only slows them.
  double alone = 0;
  double together = 0;
  for (int round = 0; round < 3; ++round) {
    alone = std::max(alone, clips_per_second(model, options, clips, 1));
    together = std::max(together, clips_per_second(model, options, clips, callers));
  }
  std::cout << std::format("clips a second: {:.2f} for one caller, {:.2f} for {} ({:.2f}x)\n", alone, together, callers,
                           together / alone)
            << std::flush;
  if (only_throughput) return;

  std::vector<double> waits;
  for (std::size_t index = 0; index < clips.size(); index += 2)
    waits.push_back(wait_after_stop(model, options, clips[index]));
  std::ranges::sort(waits);
  std::cout << std::format("wait after the stop, {} live clips: median {:.1f} ms, longest {:.1f} ms\n", waits.size(),
                           waits[waits.size() / 2], waits.back());
}

}  // namespace
}  // namespace hearth

int main(int argc, char** argv) try {
  hearth::print_latencies(std::vector<std::string>(argv + 1, argv + argc));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
