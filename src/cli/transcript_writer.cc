#include "cli/transcript_writer.h"

#include <format>

#include "base/fail.h"
#include "base/text.h"
#include "formats/valid_utf8.h"

namespace hearth::cli {

using speech::Format;

TranscriptWriter::TranscriptWriter(const Destination& destination, const Settings& settings)
    : file_(destination.path),
      format_(destination.format),
      settings_(settings),
      live_(format_ == Format::text && file_.is_terminal()) {
  if (settings.language_only && format_ != Format::text && format_ != Format::json && format_ != Format::jsonl) {
    fail<OptionError>("--detect-language needs the format text, json or jsonl");
  }
}

void TranscriptWriter::preview(const std::string& input, const Segment& segment) {
  if (live_) add_text(input, speech::format_transcript({.segments = {segment}}, format_, {settings_.layout}));
}

void TranscriptWriter::add(const std::string& input, const Transcript& transcript) {
  speech::FormatOptions options{.layout = settings_.layout, .words = settings_.words, .speakers = settings_.speakers};
  if (settings_.several || format_ == Format::jsonl) options.file = input;
  const std::string document = speech::format_transcript(transcript, format_, options);

  if (format_ == Format::text) {
    add_text(input, settings_.language_only ? transcript.language + '\n' : live_ ? "" : document);
  } else if (format_ == Format::json && settings_.several) {
    file_.write(std::format("{}\n{}", added_ == 0 ? '[' : ',', trim(document)));
  } else if (format_ == Format::csv && added_ > 0) {
    file_.write(document.substr(document.find('\n') + 1));  // The header is there already.
  } else {
    file_.write(document);
  }
  ++added_;
}

void TranscriptWriter::add_text(const std::string& input, const std::string& text) {
  const std::string heading = std::format("==> {} <==\n", printable(formats::valid_utf8(input)));
  if (settings_.several && heading != heading_) {
    file_.write(heading_.empty() ? heading : '\n' + heading);
    heading_ = heading;
  }
  file_.write(text);
}

void TranscriptWriter::finish() {
  if (format_ == Format::json && settings_.several) file_.write(added_ == 0 ? "[]\n" : "\n]\n");
  if (added_ > 0) file_.commit();
}

}  // namespace hearth::cli
