#pragma once

#include "media/pcm_decoder.h"
#include "serve/fields.h"
#include "speech/turn_detector.h"

namespace hearth::serve {

/// What a realtime session has been told, in either dialect.
struct RealtimeSettings {
  enum class Dialect { lemonade, openai };

  static RealtimeSettings defaults(Dialect dialect);

  /// With a session.update event applied. OpenAI's shape there switches to its dialect for good.
  RealtimeSettings updated(const Fields& event) const;
  /// The "session" of an event.
  Json describe(const std::string& id) const;

  Dialect dialect = Dialect::lemonade;
  std::string model;
  std::string language;
  std::string prompt;
  std::vector<std::string> keywords;
  media::PcmFormat format;
  /// Without these, the client commits each turn.
  std::optional<speech::TurnRules> turns;
};

}  // namespace hearth::serve
