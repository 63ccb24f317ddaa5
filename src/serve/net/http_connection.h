#pragma once

#include "serve/net/http.h"

namespace hearth::serve {

/// Answers a client's requests until it leaves. `respond` does not throw.
void serve_http(Connection& connection, const std::function<HttpResponse(HttpRequest&)>& respond, Telemetry& telemetry);

/// A whole reply that is ready before any request has been read.
std::string closing_reply(const HttpResponse& response);

}  // namespace hearth::serve
