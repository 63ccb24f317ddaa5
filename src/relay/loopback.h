#pragma once

#include <curl/curl.h>

#include <map>
#include <memory>

#include "base/child.h"
#include "hearth/error.h"

// Starts a server as a child on the loopback interface, and speaks HTTP to it.

namespace hearth::relay {

/// A child that did not start, died or answered with an error.
class ChildError : public Error {
 public:
  using Error::Error;
};

struct ChildServer {
  std::unique_ptr<Child> process;
  int port = 0;
};

/// Adds an address to the command, and waits until the server there is healthy.
ChildServer start_child_server(std::vector<std::string> command, const Child::Options& options,
                               const std::function<bool()>& should_cancel);

class LoopbackRequest {
 public:
  struct Answer {
    /// 0 if there was none, and then the body says why.
    long status = 0;
    std::string body;
  };

  /// A `timeout` of 0 is none.
  LoopbackRequest(int port, const std::string& path, std::chrono::seconds timeout);

  void set_form(const std::map<std::string, std::string>& fields, const std::string& file_path);
  void set_json(const std::string& body, const std::string& api_key);
  /// With `on_line`, the body of a successful answer goes there, a line at a time, as it comes. It may throw.
  Answer send(const std::function<bool()>& should_cancel, const std::function<void(std::string_view)>& on_line = {});

 private:
  curl_mimepart* add_part(const char* name);

  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{curl_easy_init(), curl_easy_cleanup};
  std::unique_ptr<curl_mime, decltype(&curl_mime_free)> form_{curl_mime_init(curl_.get()), curl_mime_free};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr, curl_slist_free_all};
};

}  // namespace hearth::relay
