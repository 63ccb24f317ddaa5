#pragma once

#include <stdexcept>

namespace hearth {

/// A failure with a message fit to show to a user: it names the file or value, and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An option that is out of range or that the model cannot honour. It would fail for any input.
class OptionError : public Error {
 public:
  using Error::Error;
};

/// A prompt that leaves no room in a language model's context for a reply.
class PromptTooLong : public OptionError {
 public:
  using OptionError::OptionError;
};

/// An image that is damaged, too large, or of a kind that Hearth does not read.
class BadImage : public Error {
 public:
  using Error::Error;
};

/// The caller's cancel callback asked to stop.
class Cancelled : public Error {
 public:
  Cancelled() : Error("cancelled") {}
};

}  // namespace hearth
