#pragma once

#include "serve/net/http.h"

namespace hearth::serve {

/// Splits a multipart/form-data body into its parts as it arrives, in pieces of any size, and holds only a little.
class MultipartParser {
 public:
  /// `content_type` is the request's header, which names the boundary. The callbacks must outlive the parser.
  MultipartParser(std::string_view content_type, const PartStarter& start_part, const Receiver& receive);

  /// False once the body is known to be malformed.
  bool push(std::string_view bytes);
  bool is_complete() const { return state_ == State::complete; }

 private:
  enum class State { preamble, head, content, complete, malformed };

  /// Each takes what it can from the front of `bytes`, and is false if it needs more.
  bool take_content(std::string_view& bytes);
  bool take_head(std::string_view& bytes);

  const PartStarter& start_part_;
  const Receiver& receive_;
  std::string delimiter_;
  State state_ = State::preamble;
  /// The first delimiter needs no line break before it.
  std::string held_ = "\r\n";
  std::size_t preamble_bytes_ = 0;
};

}  // namespace hearth::serve
