#include "commands/builtin_sentences.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>

#include "base/embed.h"
#include "base/fail.h"

HEARTH_EMBED(hearth_intents_wheel, HEARTH_INTENTS_WHEEL);

namespace hearth::commands {
namespace {

/// Calls `visit(language, read)` for each language in the package. `read()` gives its JSON.
template <typename Visit>
void for_each_language(const Visit& visit) {
  const std::unique_ptr<archive, decltype(&archive_read_free)> wheel(archive_read_new(), archive_read_free);
  archive_read_support_format_zip_seekable(wheel.get());
  archive_read_open_memory(wheel.get(), hearth_intents_wheel().data(), hearth_intents_wheel().size());
  for (archive_entry* entry = nullptr; archive_read_next_header(wheel.get(), &entry) == ARCHIVE_OK;) {
    const std::filesystem::path path = archive_entry_pathname(entry);
    if (path.parent_path() != "home_assistant_intents/data" || path.extension() != ".json") continue;
    visit(path.stem().string(), [&] {
      std::string text(archive_entry_size(entry), 0);
      if (archive_read_data(wheel.get(), text.data(), text.size()) != std::ssize(text))
        fail("the program's copy of {} is damaged", path.string());
      return text;
    });
  }
}

}  // namespace

std::span<const std::string> builtin_languages() {
  static const std::vector<std::string> kLanguages = [] {
    std::vector<std::string> languages;
    for_each_language([&](const std::string& language, const auto& /*read*/) { languages.push_back(language); });
    std::ranges::sort(languages);
    return languages;
  }();
  return kLanguages;
}

std::optional<Sentences> builtin_sentences(const std::string& language) {
  std::optional<Sentences> sentences;
  for_each_language([&](const std::string& each, const auto& read) {
    if (each == language) sentences = sentences_from(parse_json(read(), "Home Assistant's sentences for " + language));
  });
  return sentences;
}

}  // namespace hearth::commands
