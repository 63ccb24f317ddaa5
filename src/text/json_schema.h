#pragma once

#include <map>
#include <nlohmann/json.hpp>

#include "text/grammar.h"

namespace hearth::text {

using Json = nlohmann::ordered_json;

/// An OptionError, which calls it `what`, if it is not JSON or is nested too deep.
Json parse_json(std::string_view text, std::string_view what);

/// Turns JSON schemas into rules. Properties come in the schema's order, and an object that lists any has no others.
class JsonRules {
 public:
  using Symbol = Grammar::Symbol;
  /// What to do with a keyword that cannot be enforced, such as "pattern".
  enum class Unenforced { refuse, ignore };

  JsonRules(Grammar& grammar, Unenforced unenforced);

  Symbol add(const Json& schema);
  /// Optional, and bounded so that a model cannot go on with it for ever.
  Symbol space() const { return space_; }

 private:
  Symbol value(const Json& schema);
  Symbol reference(const std::string& pointer);
  Symbol of_type(const std::string& type, const Json& schema);
  Symbol string(int min, int max);
  Symbol array(const Json& schema);
  Symbol object(const Json& schema);
  Symbol listed(const Json& schema);
  Symbol enclosed(const char* open, Symbol item, int min, int max, const char* close);
  void check_keywords(const Json& schema) const;

  Grammar& grammar_;
  Unenforced unenforced_;
  Symbol space_;
  Symbol comma_;
  Symbol colon_;
  Symbol character_;
  Symbol any_;
  const Json* root_ = nullptr;
  std::map<std::string, Symbol> references_;
  std::vector<std::string> undefined_;
};

}  // namespace hearth::text
