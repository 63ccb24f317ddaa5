#pragma once

#include <memory>
#include <string>
#include <vector>

namespace hearth::commands {

/// Spells numbers out by CLDR's rules, as hassil does.
class NumberWords {
 public:
  explicit NumberWords(const std::string& language);
  ~NumberWords();

  /// The cardinal in each gender and case that the language has. None if CLDR lacks the language.
  std::vector<std::string> of(double number) const;

 private:
  struct Rules;
  std::unique_ptr<Rules> rules_;
};

}  // namespace hearth::commands
