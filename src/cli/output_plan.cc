#include "cli/output_plan.h"

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "base/text.h"
#include "cli/output_file.h"

namespace hearth::cli {
namespace {

namespace fs = std::filesystem;
using speech::Format;
using speech::FormatName;
using speech::kFormatNames;

const FormatName& name_of(Format format) { return *std::ranges::find(kFormatNames, format, &FormatName::format); }

fs::path own_path(const Input& input, std::size_t index, const OutputFlags& flags, Format format) {
  const std::string extension(name_of(format).extension);
  if (!flags.bases.empty()) return flags.bases[index] == "-" ? "-" : flags.bases[index] + extension;
  if (!flags.folder.empty()) return flags.folder / fs::path(input.name).replace_extension(extension);
  if (input.path == "-")
    fail<OptionError>("standard input has no name to add {} to: give -of or --output-dir", extension);
  return input.path + extension;
}

/// The same for all the spellings of a path. One that cannot be resolved is reported when it is opened.
fs::path identity(const fs::path& path) {
  std::error_code unresolved;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(follow_links(path), unresolved), unresolved);
  return unresolved ? path : resolved;
}

void check_nothing_is_overwritten(const std::vector<Input>& inputs, const OutputPlan& plan) {
  std::map<fs::path, std::string> uses;
  for (const auto& [input, name, is_from_archive] : inputs) {
    const fs::path path = identity(input == "-" ? "/dev/stdin" : input);
    // A terminal, a socket or /dev/null can be both read and written.
    std::error_code absent;
    if (!fs::is_other(path, absent)) uses.emplace(path, std::format("the input {}", input));
  }
  const auto claim = [&](const Destination& destination, const std::string& use) {
    const fs::path path = identity(destination.path == "-" ? "/dev/stdout" : destination.path);
    const auto [earlier, is_new] = uses.emplace(path, use);
    if (!is_new) fail<OptionError>("{}: {} would overwrite {}", destination.path.string(), use, earlier->second);
  };
  if (plan.shared) claim(*plan.shared, "the output");
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    for (const Destination& own : plan.own[index]) claim(own, std::format("the transcript of {}", inputs[index].path));
  }
}

}  // namespace

Format main_format(const OutputFlags& flags) {
  if (flags.format) return *flags.format;
  static const std::set<std::string> kOtherFormats = {
      ".ass", ".ssa",  ".sub", ".sbv",  ".smi", ".scc", ".stl", ".ttml", ".dfxp",     ".itt", ".xml",
      ".tsv", ".xlsx", ".doc", ".docx", ".odt", ".rtf", ".pdf", ".html", ".textgrid", ".mkv", ".mp4"};
  const std::string extension = lower_case(fs::path(flags.file).extension().string());
  if (kOtherFormats.contains(extension))
    fail<OptionError>("{}: Hearth does not write {} files: use .srt, .vtt, .txt or .json, or name a --format",
                      flags.file, extension);
  const auto named = std::ranges::find(kFormatNames, extension, &FormatName::extension);
  return named == kFormatNames.end() ? Format::text : named->format;
}

bool writes_subtitles(const OutputFlags& flags) {
  std::set<Format> formats = flags.beside_input;
  formats.insert(main_format(flags));
  return formats.contains(Format::srt) || formats.contains(Format::vtt);
}

OutputPlan plan_outputs(const std::vector<Input>& inputs, const OutputFlags& flags) {
  if (std::ranges::count(inputs, "-", &Input::path) > 1) fail<OptionError>("standard input can be read only once");
  if (!flags.bases.empty() && flags.bases.size() != inputs.size()) {
    fail<OptionError>("give -of once for each of the {} inputs, or use --output-dir", inputs.size());
  }

  OutputPlan plan;
  std::set<Format> own_formats = flags.beside_input;
  if (own_formats.empty() || flags.format || !flags.file.empty()) {
    if (flags.folder.empty() && flags.bases.empty()) {
      plan.shared = {flags.file.empty() ? "-" : flags.file, main_format(flags)};
    } else {
      own_formats.insert(main_format(flags));
    }
  }
  if (plan.shared && inputs.size() > 1 &&
      std::set{Format::srt, Format::vtt, Format::lrc}.contains(plan.shared->format)) {
    fail<OptionError>("{} holds only one recording: use --output-dir for several", name_of(plan.shared->format).name);
  }

  plan.own.resize(inputs.size());
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    for (const Format format : own_formats)
      plan.own[index].push_back({own_path(inputs[index], index, flags, format), format});
  }
  check_nothing_is_overwritten(inputs, plan);
  return plan;
}

}  // namespace hearth::cli
