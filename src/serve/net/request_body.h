#pragma once

#include "media/open_file.h"
#include "serve/fields.h"
#include "serve/net/http.h"
#include "serve/settings.h"

namespace hearth::serve {

/// No body at all counts as an empty object.
Fields read_json(HttpRequest& request, std::uint64_t max_bytes = kMaxTextBytes);

struct Form {
  Fields fields;
  /// The part named "file", in a temporary file that has no name.
  std::optional<media::OpenFile> file;
};

Form read_form(HttpRequest& request, std::uint64_t max_file_bytes);

}  // namespace hearth::serve
