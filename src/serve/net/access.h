#pragma once

#include "serve/net/http.h"
#include "serve/settings.h"

namespace hearth::serve {

/// Who may use the HTTP port. With a key, whoever has it. Without one, any program that reaches the port, but no web
/// page of another site.
class Access {
 public:
  Access(const Settings& settings, bool on_loopback);

  /// Refuses a page of another origin, and a name that someone else's DNS could have pointed here.
  void check_site(const HttpRequest& request) const;
  void check_key(const HttpRequest& request) const;

 private:
  bool is_own_name(const std::string& name) const;

  std::string key_;
  std::vector<std::string> hosts_;
  std::vector<std::string> origins_;
  bool on_loopback_;
};

}  // namespace hearth::serve
