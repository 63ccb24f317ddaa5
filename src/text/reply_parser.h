#pragma once

#include "text/reply_grammar.h"

namespace hearth::text {

/// Sorts a chat reply's text, as it arrives, into reasoning, content and tool calls.
class ReplyParser {
 public:
  /// `is_thinking` if the prompt has opened the reasoning itself.
  ReplyParser(const ChatOptions& options, ToolFormat format, bool is_thinking)
      : options_(options), format_(std::move(format)), part_(is_thinking ? Part::reasoning : Part::start) {}

  void push(std::string_view text);
  /// A call that was cut short is dropped, since a client might speak its markup. If the reply `was_cut`, so is the
  /// start of a call's marker.
  Message finish(bool was_cut);
  bool has_dropped_call() const { return has_dropped_call_; }

 private:
  enum class Part { start, reasoning, content, call };

  /// False when it needs more text.
  bool advance();
  bool read_start();
  /// Passes text on up to a marker, which may be empty. True if it was there.
  bool read_until(std::string_view marker);
  bool read_call();
  bool take_call(std::string_view text);
  void emit(std::string text);

  const ChatOptions& options_;
  ToolFormat format_;
  Part part_;
  std::string held_;
  bool has_dropped_call_ = false;
  Message message_{"assistant"};
};

}  // namespace hearth::text
