#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "commands/command_set.h"
#include "hearth/transcribe_options.h"
#include "speech/frames.h"

namespace hearth::speech {

/// A longer chunk is no command.
constexpr int kMaxCommandFrames = 16 * kFramesPerSecond;

/// What one chunk's search favours. Either part may be absent.
struct Guide {
  std::shared_ptr<const commands::NameTrie> names;
  commands::Grammar grammar;

  explicit operator bool() const { return names || grammar; }
};

/// The names and sentences of one recording's options. It is cheap to copy.
class Steering {
 public:
  Steering() = default;
  explicit Steering(const TranscribeOptions& options);

  /// Null without any.
  const commands::NameTrie* names() const { return names_.get(); }
  const commands::CommandSet* commands() const { return commands_.get(); }
  /// For a chunk of this many frames, in a language from languages().
  Guide guide(std::string_view language, int frames) const;

 private:
  std::shared_ptr<const commands::NameTrie> names_;
  Commands commands_;
  std::string requested_language_;
};

/// The sentences for a language from languages(), in the regional form that `requested` or the set itself names.
commands::Grammar grammar_for(const commands::CommandSet& set, std::string_view language, std::string_view requested);

}  // namespace hearth::speech
