#include "relay/managed_whisper.h"

#include "base/fail.h"
#include "formats/whisper_checkpoint.h"
#include "relay/encoder_cache.h"
#include "speech/languages.h"
#include "speech/option_check.h"

namespace hearth::relay {

using namespace std::chrono_literals;

ManagedWhisper::ManagedWhisper(Launch launch)
    : launch_(std::move(launch)),
      seat_(*launch_.seat),
      special_(formats::open_whisper_checkpoint(launch_.checkpoint).config.vocabulary_size) {}

ManagedWhisper::~ManagedWhisper() {
  if (seat_.owner != this) return;
  const std::scoped_lock turn(seat_.turn);
  if (seat_.owner != this) return;
  seat_.child.reset();
  seat_.owner = nullptr;
}

std::uint64_t ManagedWhisper::expected_memory() const {
  // whisper.cpp's own figures for its working memory run from 200 MB to a third of the file.
  return std::filesystem::file_size(launch_.checkpoint) / 4 * 5 + 200'000'000;
}

std::unique_lock<std::timed_mutex> ManagedWhisper::take_seat(const std::function<bool()>& should_cancel) {
  const auto stop_if_cancelled = [&] {
    if (should_cancel && should_cancel()) throw Cancelled();
  };
  std::unique_lock turn(seat_.turn, std::defer_lock);
  while (!turn.try_lock_for(20ms)) stop_if_cancelled();
  if (seat_.owner == this && !seat_.child->death(0ms)) return turn;
  // Before the seat's model is stopped.
  if (launch_.encoder_cache)
    place_encoder_cache(*launch_.encoder_cache, launch_.checkpoint, [&](const auto&) { stop_if_cancelled(); });
  start_child(stop_if_cancelled);
  return turn;
}

void ManagedWhisper::start_child(const std::function<void()>& stop_if_cancelled) {
  constexpr auto kLongestStart = 600s;
  seat_.owner = nullptr;
  seat_.child.reset();
  seat_.port = free_port();
  std::vector<std::string> command = launch_.command;
  command.insert(command.end(), {"-m", std::filesystem::absolute(launch_.checkpoint), "--host", "127.0.0.1", "--port",
                                 std::to_string(seat_.port)});
  auto child = std::make_unique<Child>(command, launch_.on_death);
  for (const auto deadline = std::chrono::steady_clock::now() + kLongestStart; !is_healthy(seat_.port);) {
    if (const auto death = child->death(50ms)) throw ChildError(*death);
    if (std::chrono::steady_clock::now() > deadline)
      fail<ChildError>("{} was not ready within {} s", command[0], kLongestStart.count());
    stop_if_cancelled();
  }
  pid_ = child->pid();
  seat_.child = std::move(child);
  seat_.owner = this;
}

Transcript ManagedWhisper::transcribe(const WavFile& audio, const TranscribeOptions& options) {
  const std::optional<int> chosen = speech::chosen_language(options, special_);
  const std::string_view language = chosen ? speech::languages()[*chosen].code : "auto";
  if (audio.seconds() == 0) return {.language = std::string(chosen ? language : "")};
  std::unique_lock turn = take_seat(options.should_cancel);
  Transcript transcript;
  try {
    transcript = request_transcript(seat_.port, audio, options, language);
  } catch (const ChildError&) {
    const auto death = seat_.child->death(500ms);
    // It may be stuck, so the next request gets a new one.
    seat_.owner = nullptr;
    seat_.child.reset();
    if (death) throw ChildError(*death);
    throw;
  }
  turn.unlock();
  if (options.on_segment) std::ranges::for_each(transcript.segments, options.on_segment);
  return transcript;
}

}  // namespace hearth::relay
