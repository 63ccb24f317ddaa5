#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace hearth::text::schema {

/// A regular expression in ECMAScript's dialect, as JSON Schema has them.
class Pattern {
 public:
  /// An OptionError if `source` is not one.
  explicit Pattern(const std::string& source);
  /// The pattern of a "format", such as "date". Nothing for a format that is only an annotation.
  static std::optional<Pattern> of_format(std::string_view format);

  /// Whether a match lies anywhere in `text`.
  bool is_found_in(std::string_view text) const;
  /// False if no text that starts with `prefix` has a match.
  bool may_follow(std::string_view prefix) const;
  /// Whether it can ask for characters other than ASCII's printable ones, tabs and line feeds.
  bool names_rare_characters() const { return names_rare_characters_; }

 private:
  bool search(std::string_view text, std::uint32_t options) const;

  std::string source_;
  std::shared_ptr<void> code_;
  bool is_anchored_ = false;
  bool names_rare_characters_ = false;
};

}  // namespace hearth::text::schema
