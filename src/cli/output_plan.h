#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/inputs.h"
#include "speech/transcript_formats.h"

namespace hearth::cli {

struct OutputFlags {
  std::optional<speech::Format> format;
  std::string file;
  std::string folder;
  /// From whisper-cli's -otxt and its kin, and from its -of.
  std::set<speech::Format> beside_input;
  std::vector<std::string> bases;
};

struct Destination {
  /// "-" is standard output.
  std::filesystem::path path;
  speech::Format format;
};

struct OutputPlan {
  /// Takes the transcripts of all the inputs.
  std::optional<Destination> shared;
  /// For each input, the files that take its transcript alone.
  std::vector<std::vector<Destination>> own;
};

/// That of --format, or else of -o's extension.
speech::Format main_format(const OutputFlags& flags);
/// Whether any output is SRT or VTT.
bool writes_subtitles(const OutputFlags& flags);

/// Throws OptionError if an output would replace an input or another output, or could not hold several transcripts.
OutputPlan plan_outputs(const std::vector<Input>& inputs, const OutputFlags& flags);

}  // namespace hearth::cli
