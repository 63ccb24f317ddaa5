#include "cli/track_list.h"

#include <CLI/CLI.hpp>
#include <format>
#include <iostream>

#include "cli/notes.h"
#include "speech/recording/track_choice.h"

namespace hearth::cli {

void list_tracks(const std::vector<Input>& inputs) {
  bool failed = false;
  for (const Input& input : inputs) {
    try {
      const media::AudioFile file(input.path);
      for (int index = 0; const media::Track& track : file.tracks()) {
        std::string line = std::format("{}: {}", speech::track_label(file, index++), track.codec);
        if (track.channels > 0)
          line += std::format(", {} channel{}, {} Hz", track.channels, track.channels > 1 ? "s" : "", track.rate);
        if (track.is_default) line += ", default";
        if (track.is_secondary) line += ", commentary or description";
        std::cout << printable((inputs.size() > 1 ? input.path + ": " : "") + line) << '\n';
      }
    } catch (const Error& error) {
      print_note(error.what());
      failed = true;
    }
  }
  if (failed) throw CLI::RuntimeError(1);
}

}  // namespace hearth::cli
