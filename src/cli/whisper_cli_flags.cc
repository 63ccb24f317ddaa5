#include "cli/whisper_cli_flags.h"

#include <algorithm>
#include <string_view>

#include "base/fail.h"

namespace hearth::cli {
namespace {

struct Spelling {
  std::string_view flag;
  std::string_view long_name;
};

constexpr Spelling kSpellings[] = {
    {"-otxt", "--output-txt"},      {"-osrt", "--output-srt"},   {"-ovtt", "--output-vtt"},
    {"-ocsv", "--output-csv"},      {"-olrc", "--output-lrc"},   {"-oj", "--output-json"},
    {"-ojf", "--output-json-full"}, {"-of", "--output-file"},    {"-tr", "--translate"},
    {"-dl", "--detect-language"},   {"-ot", "--offset-t"},       {"-bs", "--beam-size"},
    {"-bo", "--best-of"},           {"-mc", "--max-context"},    {"-tp", "--temperature"},
    {"-tpi", "--temperature-inc"},  {"-nf", "--no-fallback"},    {"-lpt", "--logprob-thold"},
    {"-nth", "--no-speech-thold"},  {"-sns", "--suppress-nst"},  {"-nt", "--no-timestamps"},
    {"-np", "--no-prints"},         {"-pp", "--print-progress"}, {"-ml", "--max-len"},
    {"-sow", "--split-on-word"},    {"-ng", "--no-gpu"},         {"-di", "--diarize"},
};

/// These have no equivalent, and would otherwise pass for one of our letters with a value attached.
constexpr std::string_view kUnsupported[] = {"-debug", "-dev", "-dtw",  "-fa",   "-fp",
                                             "-ls",    "-on",  "-oved", "-owts", "-tdrz"};

}  // namespace

std::vector<std::string> respell_whisper_cli_flags(const CLI::App& app, std::vector<std::string> arguments) {
  if (arguments.empty() || arguments[0] != "transcribe") return arguments;
  const CLI::App* command = app.get_subcommand(arguments[0]);
  std::size_t index = 1;
  for (; index < arguments.size() && arguments[index] != "--"; ++index) {
    std::string& argument = arguments[index];
    if (!argument.starts_with('-')) continue;
    if (std::ranges::count(kUnsupported, argument) > 0)
      fail<OptionError>("whisper-cli's {} is not supported", argument);
    const auto* spelling = std::ranges::find(kSpellings, argument, &Spelling::flag);
    if (spelling != std::end(kSpellings)) argument = spelling->long_name;
    const CLI::Option* option = command->get_option_no_throw(argument);
    if (option != nullptr && option->get_items_expected_min() > 0) ++index;
  }
  if (index >= arguments.size()) return arguments;

  // The parser takes "--" after a first file for the end of the subcommand, so the files after it go by name.
  const std::vector<std::string> files(arguments.begin() + index + 1, arguments.end());
  arguments.resize(index);
  for (const std::string& file : files) arguments.insert(arguments.end(), {"--file", file});
  return arguments;
}

std::string whisper_cli_flags_help() {
  std::string help = "whisper-cli's spellings work too:";
  for (const Spelling& spelling : kSpellings) help += std::format(" {}", spelling.flag);
  return help;
}

}  // namespace hearth::cli
