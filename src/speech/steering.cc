#include "speech/steering.h"

#include "speech/languages.h"

namespace hearth::speech {

Steering::Steering(const TranscribeOptions& options)
    : commands_(options.commands), requested_language_(options.language) {
  if (commands_) names_ = commands_->name_trie();
  if (!options.names.empty()) {
    std::vector<std::string> all = options.names;
    if (commands_) all.insert(all.end(), commands_->names().begin(), commands_->names().end());
    names_ = std::make_shared<commands::NameTrie>(all);
  }
  if (names_ && names_->empty()) names_.reset();
}

Guide Steering::guide(std::string_view language, int frames) const {
  if (!commands_ || frames > kMaxCommandFrames) return {names_};
  return {names_, grammar_for(*commands_, language, requested_language_)};
}

commands::Grammar grammar_for(const commands::CommandSet& set, std::string_view language, std::string_view requested) {
  const std::string own = set.own_language();
  const std::string_view usual = language == "no" || language == "nn" ? "nb" : language == "yue" ? "zh-HK" : language;
  for (const std::string_view tag : {requested, std::string_view(own), usual}) {
    if (tag != usual && find_language(tag) != find_language(language)) continue;
    if (const auto closest = commands::closest_tag(tag, set.languages())) return set.grammar(*closest);
  }
  return {};
}

}  // namespace hearth::speech
