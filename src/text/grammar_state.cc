#include "text/grammar_state.h"

#include "text/marker_search.h"
#include "text/schema/lookahead.h"
#include "text/schema/validator.h"

namespace hearth::text {
namespace {

bool is_white_space(char byte) { return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r'; }

}  // namespace

bool GrammarState::advance(std::string_view bytes) {
  return std::ranges::all_of(bytes, [this](char byte) { return push(byte); });
}

bool GrammarState::advance_by_special(int token) {
  if (part_ != Part::start) return part_ == Part::reasoning || part_ == Part::text;
  if (token != grammar_->format.call_token || grammar_->call == nullptr || !held_.empty()) return grammar_->allows_text;
  enter(Part::call);
  return true;
}

bool GrammarState::is_complete() const {
  if (part_ == Part::call_close) return false;
  if (part_ != Part::bare_value && part_ != Part::call) return grammar_->allows_text || (has_called_ && held_.empty());
  schema::PartialJson ended = json_;
  return ended.finish() && schema::Validator(schema()).may_be_valid(ended);
}

bool GrammarState::is_dead_end() const {
  const bool in_json = part_ == Part::bare_value || part_ == Part::call;
  return in_json && schema::is_dead_end(schema(), json_, grammar_->schemas.alphabet());
}

std::string GrammarState::forced_text() const {
  constexpr std::size_t kLongest = 32;
  std::string text;
  for (GrammarState state = *this; text.size() < kLongest;) {
    state.be_strict();
    std::optional<GrammarState> only;
    char only_byte = 0;
    for (char byte = ' '; byte <= '~'; ++byte) {
      GrammarState next = state;
      // A backslash can start any character.
      if (byte == '\\' || !next.advance({&byte, 1})) continue;
      if (only) return text;
      only = std::move(next);
      only_byte = byte;
    }
    if (!only) break;
    state = std::move(*only);
    text += only_byte;
  }
  return text;
}

void GrammarState::be_strict() {
  is_strict_ = true;
  json_.be_strict();
}

void GrammarState::enter(Part part) {
  part_ = part;
  held_.clear();
  spaces_ = 0;
  json_ = {};
  if (is_strict_) json_.be_strict();
}

bool GrammarState::may_call() const {
  return grammar_->call != nullptr && (!has_called_ || grammar_->allows_several_calls);
}

bool GrammarState::spells(std::string_view marker, char byte) {
  held_ += byte;
  held_.erase(0, possible_start(held_, marker));
  return !marker.empty() && held_ == marker;
}

bool GrammarState::push(char byte) {
  switch (part_) {
    case Part::start:
      return push_at_start(byte);
    case Part::reasoning:
      if (spells(kEndThink, byte)) enter(Part::start);
      return true;
    case Part::text:
      return push_text(byte);
    case Part::call_close:
      return push_call_close(byte);
    case Part::bare_value:
    case Part::call:
      break;
  }
  return push_json(byte);
}

bool GrammarState::push_at_start(char byte) {
  constexpr int kMaxSpaces = 8;
  if (held_.empty() && is_white_space(byte))
    return grammar_->allows_text || (++spaces_ <= kMaxSpaces && (has_called_ || !is_strict_));
  const std::string begun = held_ + byte;
  const auto spells_towards = [&](std::string_view marker, Part part) {
    if (!marker.starts_with(begun)) return false;
    held_ = begun;
    if (begun == marker) enter(part);
    return true;
  };
  if (grammar_->allows_reasoning && !has_called_ && spells_towards(kThink, Part::reasoning)) return true;
  if (may_call() && spells_towards(grammar_->format.open, Part::call)) return true;

  const bool is_text = grammar_->allows_text && (grammar_->bare_value == nullptr || begun != "{");
  if (!is_text && (grammar_->bare_value == nullptr || has_called_)) return false;
  enter(is_text ? Part::text : Part::bare_value);
  return advance(begun);
}

bool GrammarState::push_text(char byte) {
  if (!spells(grammar_->format.open, byte)) return true;
  enter(Part::call);
  return may_call();
}

bool GrammarState::push_json(char byte) {
  if (part_ == Part::call && json_.is_whole() && !is_white_space(byte)) {
    enter(Part::call_close);
    return push_call_close(byte);
  }
  if (!json_.push(byte)) return false;
  const bool trails_answer = part_ == Part::bare_value && json_.is_whole() && is_white_space(byte);
  return !(is_strict_ && trails_answer) && schema::Validator(schema()).may_be_valid(json_);
}

bool GrammarState::push_call_close(char byte) {
  held_ += byte;
  if (held_ != grammar_->format.close) return grammar_->format.close.starts_with(held_);
  has_called_ = true;
  enter(grammar_->allows_text ? Part::text : Part::start);
  return true;
}

}  // namespace hearth::text
