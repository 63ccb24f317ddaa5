#pragma once

#include "serve/fields.h"

namespace hearth::serve {

/// A request to /v1/responses as the chat completion that asks the same. What needs stored state is refused.
Fields as_chat_request(const Fields& response_request);

}  // namespace hearth::serve
