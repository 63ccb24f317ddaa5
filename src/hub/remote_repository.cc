#include "hub/remote_repository.h"

#include <charconv>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "base/fail.h"
#include "base/text.h"
#include "hub/digest.h"
#include "hub/retry.h"

namespace hearth::hub {
namespace {

template <typename Number>
std::optional<Number> leading_number(std::string_view text) {
  Number number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ec != std::errc()) return std::nullopt;
  return number;
}

std::string_view explain(const HttpResponse& response, bool has_token) {
  if (response.header("x-error-code") == "GatedRepo") {
    return "it is gated: accept its terms on the hub, and set HF_TOKEN to your token";
  }
  switch (response.status) {
    case 401:  // The hub does not tell strangers which private repositories exist.
      return has_token ? "no such model on the hub, or the token was refused"
                       : "no such model on disk or on the hub; if it is private, set HF_TOKEN";
    case 403:
      return "the hub refuses access";
    case 404:
      return "not found on disk or on the hub";
    case 429:
      return "the hub is limiting requests";
    default:
      return "the hub failed to answer";
  }
}

}  // namespace

RemoteRepository::RemoteRepository(std::string id, const NetworkSettings& settings)
    : id_(std::move(id)), settings_(settings), session_(settings.token, settings.certificate_bundle) {
  const std::string url = std::format("{}/api/models/{}/revision/main", settings_.endpoint, id_);
  const std::string body = with_retries([&] {
    std::string text;
    const auto append = [&](const HttpResponse&, std::string_view piece) { text += piece; };
    send({.url = url, .timeout = settings_.metadata_timeout, .on_body = append}, id_);
    return text;
  });
  try {
    const auto listing = nlohmann::json::parse(body);
    listing.at("sha").get_to(commit_);
    for (const auto& file : listing.at("siblings")) files_.insert(file.at("rfilename").get<std::string>());
  } catch (const nlohmann::json::exception&) {
    fail("{}: the answer is not a listing of files", url);
  }
  if (!is_hex(commit_, 40)) fail("{}: the answer names no valid commit", url);
}

RemoteFile RemoteRepository::describe(const std::string& name) {
  RemoteFile file{.repository = id_, .name = name};
  // Mirrors leave digests out of the listing, but give these headers. For a large file they come with the hub's
  // redirect, and the storage server's own ETag is no digest of the content.
  const HttpResponse response = with_retries([&] {
    return send({.url = file_url(name), .timeout = settings_.metadata_timeout, .stop_at_header = "x-linked-size"},
                file.label());
  });
  const auto linked_or = [&](const std::string& linked, const std::string& plain) {
    return response.header(response.headers.contains(linked) ? linked : plain);
  };
  file.digest = trim(linked_or("x-linked-etag", "etag"), "W/\"");
  const auto size = leading_number<std::uint64_t>(linked_or("x-linked-size", "content-length"));
  if (!is_digest(file.digest) || !size) fail("{}: the hub gives no size and digest to check it by", file.label());
  file.size = *size;
  return file;
}

void RemoteRepository::read(const RemoteFile& file, std::uint64_t first_byte, const Sink& sink) {
  send(ranged_get(file_url(file.name), settings_.download_timeout, first_byte, sink), file.label());
}

std::string RemoteRepository::file_url(const std::string& name) const {
  return std::format("{}/{}/resolve/{}/{}", settings_.endpoint, id_, commit_, encode_path(name));
}

HttpResponse RemoteRepository::send(const HttpRequest& request, const std::string& subject) {
  HttpResponse response = session_.send(request);
  if (response.status < 400) return response;
  const std::string detail = response.header("x-error-message");
  const std::string message = std::format("{}: {} (HTTP {}{}{})", subject, explain(response, !settings_.token.empty()),
                                          response.status, detail.empty() ? "" : ": ", detail);
  response.fail_with(message);
}

}  // namespace hearth::hub
