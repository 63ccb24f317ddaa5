#include "speech/recording/speakers.h"

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "base/text.h"
#include "media/levels.h"
#include "speech/recording/crosstalk.h"
#include "speech/recording/track_choice.h"

namespace hearth::speech {
namespace {

/// One for each letter.
constexpr std::size_t kMaxSpeakers = 26;

/// The ways in which the file may keep speakers apart, likeliest first.
std::vector<std::vector<media::AudioChoice>> speaker_layouts(const media::AudioFile& file,
                                                             const TranscribeOptions& options) {
  const std::vector<int> named = named_tracks(file, options);
  std::vector<media::AudioChoice> channels;
  if (named.size() < 2) {
    const int track = named.empty() ? tracks_by_preference(file, options)[0] : named[0];
    for (int channel = 0; channel < file.tracks()[track].channels; ++channel) channels.push_back({track, channel});
  }
  std::vector<media::AudioChoice> tracks;
  for (int track = 0; track < std::ssize(file.tracks()); ++track) {
    if (named.empty() || std::ranges::count(named, track) > 0) tracks.push_back({track});
  }
  return {channels, tracks};
}

SpeakerLevels measure(media::AudioFile& file, std::span<const media::AudioChoice> speakers,
                      const TranscribeOptions& options) {
  SpeakerLevels levels;
  std::vector<float> block(media::kSampleRate);
  for (const media::AudioChoice& speaker : speakers) {
    const auto source = file.open(speaker);
    media::MeteredAudio metered(*source);
    while (metered.read(block) == block.size()) {
      if (options.should_cancel && options.should_cancel()) throw Cancelled();
    }
    levels.emplace_back(metered.levels().begin(), metered.levels().end());
  }
  return levels;
}

/// A model runs one segment across a pause in which someone else answers. This cuts it there.
void append_turns(Segment segment, std::span<const Segment> all, std::vector<Segment>& turns) {
  constexpr double kMinPause = 0.4;
  constexpr double kOverlap = 0.3;
  for (std::size_t index = 1; index < segment.words.size(); ++index) {
    const double from = segment.words[index - 1].end;
    const double to = segment.words[index].start;
    const auto answers = [&](const Segment& other) {
      return other.speaker != segment.speaker && other.start < to && other.end > from &&
             std::ranges::any_of(other.words, [&](const Word& word) {
               return word.start > from - kOverlap && word.end < to + kOverlap;
             });
    };
    if (to - from < kMinPause || std::ranges::none_of(all, answers)) continue;
    Segment& before = turns.emplace_back(segment);
    before.words.resize(index);
    before.end = from;
    before.text.clear();
    for (const Word& word : before.words) before.text += word.text;
    segment.words.erase(segment.words.begin(), segment.words.begin() + std::exchange(index, 0));
    segment.text.erase(0, before.text.size());
    segment.tokens.clear();
    segment.start = to;
  }
  turns.push_back(std::move(segment));
}

Transcript merge_speakers(std::span<const Transcript> parts, const TranscribeOptions& options) {
  Transcript whole = *std::ranges::max_element(parts, {}, [](const Transcript& part) { return part.text.size(); });
  whole.windows = whole.redone_windows = 0;
  std::vector<Segment> all;
  for (char label = 'A'; const Transcript& part : parts) {
    for (const Segment& segment : part.segments) all.emplace_back(segment).speaker = label;
    ++label;
    whole.windows += part.windows;
    whole.redone_windows += part.redone_windows;
    whole.duration = std::max(whole.duration, part.duration);
  }
  whole.segments.clear();
  for (const Segment& segment : all) append_turns(segment, all, whole.segments);
  std::ranges::stable_sort(whole.segments, {}, &Segment::start);
  std::string text;
  for (Segment& segment : whole.segments) {
    if (!options.word_timestamps) segment.words.clear();
    if (options.on_segment) options.on_segment(segment);
    text += segment.text;
  }
  whole.text = trim(text);
  if (whole.match != Match::none && whole.segments.size() > 1) whole.match = Match::free_text;
  return whole;
}

Transcript transcribe_each(Recognizer& recognizer, media::AudioFile& file, std::span<const media::AudioChoice> speakers,
                           const SpeakerLevels& levels, const TranscribeOptions& options, WorkClass work_class) {
  std::vector<Transcript> parts;
  std::vector<std::string> notes;
  TranscribeOptions each = options;
  each.word_timestamps = recognizer.traits().times_words;
  each.on_segment = nullptr;
  each.on_progress = [&](const Progress& progress) {
    if (!options.on_progress) return;
    const double before = static_cast<double>(parts.size()) * progress.seconds_total.value_or(0);
    options.on_progress(
        {(before + progress.seconds_done) / static_cast<double>(speakers.size()), progress.seconds_total});
  };
  for (const media::AudioChoice& speaker : speakers) {
    const auto source = file.open(speaker);
    GatedAudio gated(*source, own_frames(levels, parts.size()));
    parts.push_back(recognizer.transcribe(gated, each, work_class));
    const std::string place =
        speaker.channel ? std::format("channel {}", *speaker.channel + 1) : track_label(file, speaker.track);
    if (parts.back().text.empty()) notes.push_back(std::format("{} has no speech of its own", place));
    if (const std::string warning = source->warning(); !warning.empty() && parts.size() == 1) notes.push_back(warning);
  }
  if (speakers[0].channel && file.tracks().size() > 1 && options.track.empty())
    notes.push_back(std::format("the speakers are the channels of {}, of {} tracks",
                                track_label(file, speakers[0].track), file.tracks().size()));
  Transcript transcript = merge_speakers(parts, options);
  transcript.notes = std::move(notes);
  return transcript;
}

}  // namespace

Transcript transcribe_speakers(Recognizer& recognizer, media::AudioFile& file, const TranscribeOptions& options,
                               WorkClass work_class) {
  file.allow_rereading();
  for (const std::vector<media::AudioChoice>& speakers : speaker_layouts(file, options)) {
    if (speakers.size() < 2) continue;
    if (speakers.size() > kMaxSpeakers)
      fail<media::NoSuchAudio>("{}: has {} speakers, and at most {} can be labelled", file.name(), speakers.size(),
                               kMaxSpeakers);
    const SpeakerLevels levels = measure(file, speakers, options);
    if (std::ranges::all_of(levels, [&](const auto& each) { return is_same_sound(levels[0], each); })) continue;
    return transcribe_each(recognizer, file, speakers, levels, options, work_class);
  }
  fail<media::NoSuchAudio>(
      "{}: speakers can be labelled only if each has a channel or a track, and here all sound is mixed", file.name());
}

}  // namespace hearth::speech
