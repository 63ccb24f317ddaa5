#pragma once

#include <vector>

#include "serve/net/access.h"
#include "serve/net/replies.h"

namespace hearth::serve {

struct Route {
  std::string method;
  /// A final "*" matches the rest of a path.
  std::string path;
  std::function<HttpResponse(HttpRequest&)> respond;
  ErrorShape errors = ErrorShape::envelope;
  bool needs_key = true;
};

class Router {
 public:
  explicit Router(Access access) : access_(std::move(access)) {}

  void add(Route route) { routes_.push_back(std::move(route)); }
  /// Under each of Lemonade's four prefixes, one of which is OpenAI's.
  void add_versioned(const Route& route);

  /// A failure becomes a reply.
  HttpResponse respond(HttpRequest& request) const;

 private:
  const Route* find(const HttpRequest& request) const;
  HttpResponse dispatch(HttpRequest& request, const Route* route) const;

  Access access_;
  std::vector<Route> routes_;
};

}  // namespace hearth::serve
