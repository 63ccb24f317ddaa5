#pragma once

#include "hearth/reply.h"
#include "serve/fields.h"
#include "serve/net/http.h"
#include "serve/settings.h"

namespace hearth::serve {

/// A body that may be large for its images, though not for its text.
Fields read_json_with_images(HttpRequest& request);

/// Ollama's list of files in base64.
std::vector<Image> read_images(const Fields& fields, const Settings& settings);

/// In OpenAI's form or Ollama's.
std::vector<Message> read_messages(const Fields& fields, const Settings& settings);

}  // namespace hearth::serve
