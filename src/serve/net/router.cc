#include "serve/net/router.h"

namespace hearth::serve {
namespace {

bool matches(std::string_view pattern, std::string_view path) {
  if (pattern.ends_with('*')) return path.starts_with(pattern.substr(0, pattern.size() - 1));
  return path == pattern || (path.ends_with('/') && path.substr(0, path.size() - 1) == pattern);
}

bool takes_method(const Route& route, const std::string& method) {
  return route.method == (method == "HEAD" ? "GET" : method);
}

HttpResponse preflight_reply(const HttpRequest& request) {
  return {.status = 204,
          .headers = {{"Access-Control-Allow-Methods", "GET, POST, DELETE"},
                      {"Access-Control-Allow-Headers", request.header("access-control-request-headers")},
                      {"Access-Control-Max-Age", "600"}}};
}

}  // namespace

void Router::add_versioned(const Route& route) {
  for (const char* prefix : {"/v1", "/v0", "/api/v1", "/api/v0"}) {
    add(route);
    routes_.back().path.insert(0, prefix);
  }
}

const Route* Router::find(const HttpRequest& request) const {
  const Route* found = nullptr;
  for (const Route& route : routes_) {
    if (!matches(route.path, request.path)) continue;
    if (takes_method(route, request.method)) return &route;
    found = &route;
  }
  return found;
}

HttpResponse Router::dispatch(HttpRequest& request, const Route* route) const {
  if (request.method == "OPTIONS") return preflight_reply(request);
  if (route == nullptr) refuse({404, "not_found"}, "there is no route '{}'", request.path);
  if (route->needs_key) access_.check_key(request);
  if (!takes_method(*route, request.method)) {
    refuse({405, "method_not_allowed"}, "'{}' takes {}, not {}", request.path, route->method, request.method);
  }
  if (route->path.ends_with('*')) request.tail = request.path.substr(route->path.size() - 1);
  return route->respond(request);
}

HttpResponse Router::respond(HttpRequest& request) const {
  const Route* route = find(request);
  // A path may hold anything, so only a route's own is logged.
  request.record.route = std::format("{} {}", request.method, route != nullptr ? route->path : "(unknown)");
  HttpResponse response;
  std::string allowed_origin;
  try {
    access_.check_site(request);
    allowed_origin = request.header("origin");
    response = dispatch(request, route);
  } catch (const std::exception& error) {
    response = refusal_reply(Refusal::from(error), request.record, route ? route->errors : ErrorShape::envelope);
  }
  if (route != nullptr && response.status == 405) response.headers["Allow"] = route->method;
  if (!allowed_origin.empty())
    response.headers.insert({{"Access-Control-Allow-Origin", allowed_origin}, {"Vary", "Origin"}});
  response.headers["X-Content-Type-Options"] = "nosniff";
  return response;
}

}  // namespace hearth::serve
