#include "speech/recording/track_choice.h"

#include <algorithm>
#include <numeric>

#include "base/fail.h"
#include "base/text.h"
#include "formats/valid_utf8.h"
#include "speech/languages.h"

namespace hearth::speech {
namespace {

bool is_tagged(const media::Track& track, const std::string& language) {
  return lower_case(track.language) == lower_case(language) ||
         (find_language(language) && find_language(language) == find_language(track.language));
}

}  // namespace

std::string track_label(const media::AudioFile& file, int track) {
  const media::Track& described = file.tracks()[track];
  std::string details = trim(described.language + ", " + described.title, ", ");
  std::ranges::replace_if(details, [](unsigned char byte) { return std::iscntrl(byte) != 0; }, ' ');
  return std::format("track {}{}", track + 1, details.empty() ? "" : " (" + formats::valid_utf8(details) + ")");
}

std::vector<int> named_tracks(const media::AudioFile& file, const TranscribeOptions& options) {
  std::vector<int> all(file.tracks().size());
  std::iota(all.begin(), all.end(), 0);
  if (!options.diarize && (options.track == "all" || list_items(options.track).size() > 1))
    fail<OptionError>("several tracks can be transcribed only as separate speakers");
  if (options.track == "all") return all;

  const std::vector<int> preferred = tracks_by_preference(file, options);
  std::vector<int> named;
  for (const std::string& name : list_items(options.track)) {
    const auto found = std::ranges::find_if(preferred, [&](int track) {
      return name == std::to_string(track + 1) || (!name.empty() && is_tagged(file.tracks()[track], name));
    });
    if (found == preferred.end()) {
      std::vector<std::string> labels(all.size());
      std::ranges::transform(all, labels.begin(), [&](int track) { return track_label(file, track); });
      fail<media::NoSuchAudio>("{}: there is no track '{}': it has {}", file.name(), name, joined(labels, ", "));
    }
    if (std::ranges::count(named, *found) == 0) named.push_back(*found);
  }
  return named;
}

std::vector<int> tracks_by_preference(const media::AudioFile& file, const TranscribeOptions& options) {
  const std::vector<std::string> wanted = listed_languages(options.language);
  std::vector<int> tracks(file.tracks().size());
  std::iota(tracks.begin(), tracks.end(), 0);
  std::ranges::stable_sort(tracks, {}, [&](int index) {
    const media::Track& track = file.tracks()[index];
    const bool is_wanted = std::ranges::any_of(wanted, [&](const std::string& each) { return is_tagged(track, each); });
    const bool is_in_another_language = !wanted.empty() && !track.language.empty() && !is_wanted;
    return std::tuple(!is_wanted, is_in_another_language, track.is_secondary, !track.is_default);
  });
  return tracks;
}

}  // namespace hearth::speech
