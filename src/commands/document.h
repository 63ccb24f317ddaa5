#pragma once

#include <filesystem>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

namespace hearth::commands {

/// A value in a YAML or JSON file, which knows its place there. Every scalar is text, so "on" and "no" stay words.
/// Asking for the wrong kind of value is an OptionError that names the place.
struct Entry {
  enum class Kind { null, text, list, map };

  bool is_null() const { return kind == Kind::null; }
  /// "FILE:LINE"
  std::string origin() const;
  [[noreturn]] void refuse(const std::string& cause) const;

  const std::string& text() const;
  int integer() const;
  bool flag(bool fallback) const;
  /// Both are empty for null.
  const std::vector<Entry>& items() const;
  const std::vector<Entry>& members() const;
  /// One text, or a list of them.
  std::vector<std::string> texts() const;

  /// A null entry if the map lacks the key.
  const Entry& operator[](std::string_view wanted) const;
  const Entry& required(std::string_view wanted) const;
  /// Refuses any other key, which would else be a silent typing mistake.
  void allow_keys(std::initializer_list<std::string_view> known) const;

  Kind kind = Kind::null;
  /// The key of this entry, or of the list that it is in.
  std::string key;
  std::string scalar;
  std::vector<Entry> children;
  std::shared_ptr<const std::string> file;
  /// 0 if it is not known.
  int line = 0;
};

Entry read_yaml_file(const std::filesystem::path& path);
Entry parse_yaml(const std::string& text, const std::string& file);
/// Many times faster than parse_yaml(), but without lines.
Entry parse_json(std::string_view text, const std::string& file);

}  // namespace hearth::commands
