#include "serve/net/request_body.h"

#include <unistd.h>

#include <charconv>

#include "base/atomic_file.h"

namespace hearth::serve {
namespace {

constexpr std::size_t kMaxParts = 10'000;

std::uint64_t stated_length(const HttpRequest& request) {
  const std::string digits = request.header("content-length");
  std::uint64_t length = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), length);
  return length;
}

void check_text_size(std::uint64_t bytes, std::string_view what, std::uint64_t max = kMaxTextBytes) {
  if (bytes > max) refuse({413, "too_large"}, "{} is over {} bytes", what, max);
}

void check_upload_size(std::uint64_t bytes, std::uint64_t max) {
  if (bytes > max) {
    refuse({413, "too_large", "file"}, "the upload is over {} MB, the server's --max-upload", max / kMegabyte);
  }
}

[[noreturn]] void refuse_unread(const HttpRequest& request, std::string_view what) {
  if (request.connection.timed_out()) refuse({408, "timeout"}, "the {} stopped arriving", what);
  if (request.headers.contains("content-encoding"))
    refuse({415, "malformed_body"}, "the {} may not be compressed", what);
  refuse({.code = "malformed_body"}, "the {} is malformed or cut short", what);
}

template <typename Write>
void spool(const Write& write) try {
  write();
} catch (const Error& error) {
  refuse({507, "no_space"}, "{}", error.what());
}

}  // namespace

Fields read_json(HttpRequest& request, std::uint64_t max_bytes) {
  if (request.is_multipart) refuse({.code = "invalid_json"}, "the body must be JSON, not a multipart form");
  check_text_size(stated_length(request), "the body", max_bytes);
  std::string body;
  const auto append = [&](std::string_view bytes) { check_text_size((body += bytes).size(), "the body", max_bytes); };
  if (!request.read_body({}, append)) refuse_unread(request, "body");
  return body.empty() ? Fields() : Fields::parse(body, "the body");
}

Form read_form(HttpRequest& request, std::uint64_t max_file_bytes) {
  if (!request.is_multipart) {
    refuse({.code = "malformed_body"}, "the body must be multipart/form-data, not '{}'",
           request.header("content-type"));
  }
  check_upload_size(std::max(stated_length(request), kMaxTextBytes) - kMaxTextBytes, max_file_bytes);

  Form form;
  std::vector<std::pair<std::string, std::string>> parts;
  std::uint64_t file_bytes = 0;
  std::uint64_t text_bytes = 0;
  const auto start_part = [&](const std::string& name, const std::string& file_name) {
    if (parts.size() == kMaxParts) refuse({413, "too_large"}, "the form has over {} parts", kMaxParts);
    parts.emplace_back(name, "");
    if (name != "file") return;
    if (form.file) refuse({.param = "file"}, "the form has more than one 'file'");
    const std::string shown = std::filesystem::path(file_name).filename();
    spool([&] { form.file = {temporary_file("an upload"), shown.empty() ? "file" : shown}; });
  };
  const auto receive = [&](std::string_view bytes) {
    auto& [name, value] = parts.back();
    if (name == "file") {
      check_upload_size(file_bytes += bytes.size(), max_file_bytes);
      spool([&] { write_all(form.file->descriptor.get(), std::as_bytes(std::span(bytes)), "the upload"); });
    } else {
      check_text_size(text_bytes += bytes.size(), "the text of the form's fields");
      value += bytes;
    }
  };
  if (!request.read_body(start_part, receive)) refuse_unread(request, "multipart body");

  for (const auto& [name, value] : parts) form.fields.add_form_field(name, value);
  if (form.file) ::lseek(form.file->descriptor.get(), 0, SEEK_SET);
  return form;
}

}  // namespace hearth::serve
