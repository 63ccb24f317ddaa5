#include "relay/loopback.h"

#include <netinet/in.h>

#include "base/fail.h"
#include "base/file_descriptor.h"

namespace hearth::relay {
namespace {

/// A port that nothing listens on just now.
int free_port() {
  const FileDescriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(socket.get(), generic, size) != 0 || ::getsockname(socket.get(), generic, &size) != 0)
    fail_errno("127.0.0.1", "find a free port");
  return ntohs(address.sin_port);
}

bool is_healthy(int port) { return LoopbackRequest(port, "/health", std::chrono::seconds(2)).send({}).status == 200; }

/// What libcurl's callback needs, which must not throw.
struct Receipt {
  void take(std::string_view piece) {
    body += piece;
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    if (!on_line || status != 200) return;
    for (std::size_t end = body.find('\n'); end != std::string::npos; end = body.find('\n')) {
      on_line(std::string_view(body).substr(0, end));
      body.erase(0, end + 1);
    }
  }

  CURL* curl;
  const std::function<void(std::string_view)>& on_line;
  std::string body;
  std::exception_ptr failure;
};

}  // namespace

ChildServer start_child_server(std::vector<std::string> command, const Child::Options& options,
                               const std::function<bool()>& should_cancel) {
  constexpr std::chrono::seconds kLongestStart(600);
  const int port = free_port();
  command.insert(command.end(), {"--host", "127.0.0.1", "--port", std::to_string(port)});
  auto child = std::make_unique<Child>(command, options);
  for (const auto deadline = std::chrono::steady_clock::now() + kLongestStart; !is_healthy(port);) {
    if (const auto death = child->death(std::chrono::milliseconds(50))) throw ChildError(*death);
    if (std::chrono::steady_clock::now() > deadline)
      fail<ChildError>("{} was not ready within {} s", command[0], kLongestStart.count());
    if (should_cancel && should_cancel()) throw Cancelled();
  }
  return {std::move(child), port};
}

LoopbackRequest::LoopbackRequest(int port, const std::string& path, std::chrono::seconds timeout) {
  curl_easy_setopt(curl_.get(), CURLOPT_URL, std::format("http://127.0.0.1:{}{}", port, path).c_str());
  curl_easy_setopt(curl_.get(), CURLOPT_PROXY, "");
  curl_easy_setopt(curl_.get(), CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl_.get(), CURLOPT_TIMEOUT, static_cast<long>(timeout.count()));
}

curl_mimepart* LoopbackRequest::add_part(const char* name) {
  curl_mimepart* part = curl_mime_addpart(form_.get());
  curl_mime_name(part, name);
  return part;
}

void LoopbackRequest::set_form(const std::map<std::string, std::string>& fields, const std::string& file_path) {
  for (const auto& [name, value] : fields) curl_mime_data(add_part(name.c_str()), value.data(), value.size());
  curl_mime_filedata(add_part("file"), file_path.c_str());
  curl_easy_setopt(curl_.get(), CURLOPT_MIMEPOST, form_.get());
}

void LoopbackRequest::set_json(const std::string& body, const std::string& api_key) {
  headers_.reset(curl_slist_append(nullptr, "Content-Type: application/json"));
  curl_slist_append(headers_.get(), ("Authorization: Bearer " + api_key).c_str());
  curl_easy_setopt(curl_.get(), CURLOPT_HTTPHEADER, headers_.get());
  curl_easy_setopt(curl_.get(), CURLOPT_COPYPOSTFIELDS, body.c_str());
}

LoopbackRequest::Answer LoopbackRequest::send(const std::function<bool()>& should_cancel,
                                              const std::function<void(std::string_view)>& on_line) {
  const curl_write_callback keep = [](char* data, std::size_t, std::size_t size, void* given) -> std::size_t {
    auto& receipt = *static_cast<Receipt*>(given);
    try {
      receipt.take({data, size});
    } catch (...) {
      receipt.failure = std::current_exception();
    }
    return receipt.failure ? CURL_WRITEFUNC_ERROR : size;
  };
  const curl_xferinfo_callback ask = [](void* callback, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    return (*static_cast<const std::function<bool()>*>(callback))() ? 1 : 0;
  };
  Receipt receipt{curl_.get(), on_line};
  curl_easy_setopt(curl_.get(), CURLOPT_WRITEFUNCTION, keep);
  curl_easy_setopt(curl_.get(), CURLOPT_WRITEDATA, &receipt);
  curl_easy_setopt(curl_.get(), CURLOPT_XFERINFOFUNCTION, ask);
  curl_easy_setopt(curl_.get(), CURLOPT_XFERINFODATA, &should_cancel);
  curl_easy_setopt(curl_.get(), CURLOPT_NOPROGRESS, should_cancel ? 0L : 1L);
  const CURLcode code = curl_easy_perform(curl_.get());
  if (receipt.failure) std::rethrow_exception(receipt.failure);
  if (code == CURLE_ABORTED_BY_CALLBACK) throw Cancelled();
  if (code != CURLE_OK) return {0, curl_easy_strerror(code)};
  Answer answer{.body = std::move(receipt.body)};
  curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &answer.status);
  return answer;
}

}  // namespace hearth::relay
