#include "commands/command_set.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "commands/builtin_sentences.h"
#include "commands/compiler.h"
#include "commands/limits.h"

namespace hearth::commands {
namespace {

namespace fs = std::filesystem;

std::string normal_tag(std::string_view tag) { return replaced(lower_case(trim(tag)), "_", "-"); }

std::string primary_language(std::string_view tag) { return normal_tag(tag.substr(0, tag.find_first_of("-_"))); }

std::vector<fs::path> yaml_files_below(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator each(folder, fs::directory_options::follow_directory_symlink, error), end;
       !error && each != end; each.increment(error)) {
    const std::string extension = lower_case(each->path().extension().string());
    if (each->path().filename().string().starts_with('.')) {
      each.disable_recursion_pending();
    } else if (extension == ".yaml" || extension == ".yml") {
      files.push_back(each->path());
    }
  }
  if (error) fail<OptionError>("{}: cannot read: {}", folder.string(), error.message());
  if (files.empty()) fail<OptionError>("{}: holds no .yaml files", folder.string());
  std::ranges::sort(files);
  return files;
}

Sentences read_sentence_file(const fs::path& path) {
  const Entry file = read_yaml_file(path);
  Sentences sentences = sentences_from(file);
  // Home Assistant keeps them in custom_sentences/LANGUAGE/.
  const std::string folder = fs::absolute(path).parent_path().filename();
  if (sentences.language.empty() && std::ranges::count(builtin_languages(), folder) > 0) sentences.language = folder;
  if (sentences.language.empty() && !file.is_null()) file.refuse("'language' is missing, as in 'language: en'");
  return sentences;
}

SlotList list_of(const std::vector<Home::Thing>& things) {
  SlotList list;
  for (const Home::Thing& thing : things) {
    std::map<std::string, std::string> context;
    if (!thing.domain.empty()) context["domain"] = thing.domain;
    const auto add = [&](const std::string& name) {
      list.values.push_back({{{Expression::Kind::text, name}, "the home"}, thing.name, context});
    };
    add(thing.name);
    std::ranges::for_each(thing.aliases, add);
  }
  return list;
}

Sentences sentences_of(const Home& home) {
  Sentences sentences;
  sentences.shared.lists = {
      {"name", list_of(home.entities)}, {"area", list_of(home.areas)}, {"floor", list_of(home.floors)}};
  for (const std::string& trigger : home.triggers) {
    sentences.blocks.push_back({.intent = "trigger",
                                .sentences = {parse_trigger(trigger, std::format("the trigger '{}'", trigger))},
                                .fixed_slots = {{"sentence", trigger}},
                                .lists_are_wildcards = true});
  }
  return sentences;
}

std::size_t count_templates(const std::vector<Sentences>& files) {
  std::size_t count = 0;
  for (const Sentences& file : files) {
    for (const SentenceBlock& block : file.blocks) count += block.sentences.size();
  }
  return count;
}

}  // namespace

std::vector<Sentences> read_sentence_files(std::span<const fs::path> paths) {
  std::vector<Sentences> all;
  for (const fs::path& path : paths) {
    std::error_code left_to_the_reader;
    for (const fs::path& file :
         fs::is_directory(path, left_to_the_reader) ? yaml_files_below(path) : std::vector{path}) {
      if (Sentences sentences = read_sentence_file(file); !sentences.language.empty())
        all.push_back(std::move(sentences));
      if (count_templates(all) > kMaxTemplates)
        fail<OptionError>("{}: there are more than the limit of {} templates", file.string(), kMaxTemplates);
    }
    if (all.empty()) fail<OptionError>("{}: holds no sentences", path.string());
  }
  return all;
}

std::optional<std::string> closest_tag(std::string_view wanted, std::span<const std::string> tags) {
  for (const std::string& form : {normal_tag(wanted), primary_language(wanted)}) {
    if (const auto found = std::ranges::find(tags, form, normal_tag); found != tags.end()) return *found;
  }
  const auto found = std::ranges::find(tags, primary_language(wanted), primary_language);
  return found == tags.end() ? std::nullopt : std::optional(*found);
}

CommandSet::CommandSet(std::optional<Home> home, std::vector<Sentences> own)
    : home_(std::move(home)),
      own_(std::move(own)),
      names_(home_ ? home_->names() : std::vector<std::string>()),
      name_trie_(std::make_shared<NameTrie>(names_)) {
  if (home_) languages_.assign(builtin_languages().begin(), builtin_languages().end());
  for (Sentences& file : own_) {
    file.language = closest_tag(file.language, builtin_languages()).value_or(normal_tag(file.language));
    if (std::ranges::count(languages_, file.language) == 0) languages_.push_back(file.language);
  }
  for (const Sentences& file : own_) grammar(file.language);
}

std::string CommandSet::own_language() const {
  if (home_ && !home_->language.empty()) return home_->language;
  const auto differs = [&](const Sentences& file) { return file.language != own_[0].language; };
  return own_.empty() || std::ranges::any_of(own_, differs) ? "" : own_[0].language;
}

std::vector<std::string> CommandSet::languages_in_use() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> tags;
  tags.reserve(grammars_.size());
  for (const auto& [tag, compiled] : grammars_) tags.push_back(tag);
  return tags;
}

Sentences CommandSet::sentences_in(const std::string& language) const {
  Sentences all = builtin_sentences(language).value_or(Sentences());
  // Without a home, the user's sentences may still use Home Assistant's rules and lists.
  if (!home_) all = {.shared = std::move(all.shared)};
  if (home_) all.merge(sentences_of(*home_));
  for (const Sentences& file : own_) {
    if (file.language == language) all.merge(file);
  }
  return all;
}

Grammar CommandSet::grammar(const std::string& language) const {
  if (std::ranges::count(languages_, language) == 0) return {};
  const std::scoped_lock lock(mutex_);
  Grammar& compiled = grammars_[language];
  if (!compiled) compiled.network = std::make_shared<Network>(compile(sentences_in(language), language));
  if (!compiled.matcher || compiled.matcher->is_full()) compiled.matcher = std::make_shared<Matcher>(compiled.network);
  return compiled;
}

}  // namespace hearth::commands
