#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "hearth/transcript.h"

namespace hearth::speech {

/// Remembers the names in a recording, so that each keeps the spelling that it first had.
class HeardNames {
 public:
  /// Whether the segment's audio bears out this name.
  using Check = std::function<bool(const Segment& segment, const std::string& name)>;

  /// Takes the recording's segments in order. A word that sounds like an earlier name gets its spelling, if `check`
  /// agrees. Each new spelling is checked once.
  void respell(Segment& segment, const Check& check);

 private:
  /// By how they sound.
  std::map<std::u32string, std::string> names_;
  /// What each spelling that was met is written as.
  std::map<std::string, std::string> spellings_;
  bool is_at_sentence_start_ = true;
};

}  // namespace hearth::speech
