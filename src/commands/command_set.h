#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "commands/home.h"
#include "commands/matcher.h"
#include "commands/name_trie.h"
#include "commands/sentences.h"

namespace hearth::commands {

/// The sentences of one language, ready for a search.
struct Grammar {
  std::shared_ptr<const Network> network;
  std::shared_ptr<Matcher> matcher;

  explicit operator bool() const { return network != nullptr; }
};

/// Reads sentence files, and the YAML files below folders. Any fault is an OptionError with its file and line.
std::vector<Sentences> read_sentence_files(std::span<const std::filesystem::path> paths);

/// A home and the user's own sentences, in every language. Any number of threads may share one.
class CommandSet {
 public:
  /// A home brings Home Assistant's sentences. A fault in the user's own is an OptionError here, and not at first use.
  CommandSet(std::optional<Home> home, std::vector<Sentences> own);

  const std::vector<std::string>& names() const { return names_; }
  const std::shared_ptr<const NameTrie>& name_trie() const { return name_trie_; }
  /// The tag of the home, or of the user's sentences if they all have one. Else empty.
  std::string own_language() const;
  /// The tags that there are sentences for.
  const std::vector<std::string>& languages() const { return languages_; }
  /// Those that were compiled so far.
  std::vector<std::string> languages_in_use() const;

  /// Compiles a language on its first use. Empty unless the tag is one of languages().
  Grammar grammar(const std::string& language) const;

 private:
  Sentences sentences_in(const std::string& language) const;

  std::optional<Home> home_;
  std::vector<Sentences> own_;
  std::vector<std::string> names_;
  std::shared_ptr<const NameTrie> name_trie_;
  std::vector<std::string> languages_;

  mutable std::mutex mutex_;
  mutable std::map<std::string, Grammar> grammars_;
};

/// The best of some tags for a language, or nothing: "pt_br" finds "pt-BR" or else "pt", and "zh" finds "zh-CN".
std::optional<std::string> closest_tag(std::string_view wanted, std::span<const std::string> tags);

}  // namespace hearth::commands
