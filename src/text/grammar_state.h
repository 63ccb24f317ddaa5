#pragma once

#include "text/reply_grammar.h"
#include "text/schema/partial_json.h"

namespace hearth::text {

/// How far a reply has come in its grammar. It is cheap to copy, and a token is tried on a copy.
class GrammarState {
 public:
  explicit GrammarState(const ReplyGrammar& grammar)
      : grammar_(&grammar), part_(grammar.starts_in_reasoning ? Part::reasoning : Part::start) {}

  /// False if no reply goes on that way. The state is then of no more use.
  bool advance(std::string_view bytes);
  /// The same for a token without text.
  bool advance_by_special(int token);
  /// Whether the reply may end here.
  bool is_complete() const;
  /// A closer and slower look than advance() takes. See schema::is_dead_end.
  bool is_dead_end() const;
  /// The ASCII text that the grammar leaves no choice about from here on, as far as a quick look tells.
  std::string forced_text() const;

  /// At first any valid reply passes, so that the model's own stays as it is. Once one of its tokens has been refused,
  /// there is no such reply to keep, and this narrows JSON to the plain form in which a weak model finds the end.
  void be_strict();

 private:
  enum class Part { start, reasoning, text, bare_value, call, call_close };

  bool push(char byte);
  bool push_at_start(char byte);
  bool push_text(char byte);
  bool push_json(char byte);
  bool push_call_close(char byte);
  /// Whether `byte` finishes `marker`.
  bool spells(std::string_view marker, char byte);
  bool may_call() const;
  void enter(Part part);
  const schema::Schema& schema() const { return part_ == Part::call ? *grammar_->call : *grammar_->bare_value; }

  const ReplyGrammar* grammar_;
  Part part_;
  /// The start of a marker.
  std::string held_;
  schema::PartialJson json_;
  int spaces_ = 0;
  bool has_called_ = false;
  bool is_strict_ = false;
};

}  // namespace hearth::text
