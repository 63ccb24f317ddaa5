#include "serve/messages.h"

#include "base/fail.h"
#include "base/text.h"
#include "hub/http.h"
#include "hub/settings.h"
#include "media/base64.h"
#include "serve/net/request_body.h"
#include "serve/refusal.h"

namespace hearth::serve {
namespace {

std::size_t bytes_beside_images(const Json& value) {
  if (value.is_string()) return value.get_ref<const std::string&>().size();
  std::size_t bytes = 0;
  if (!value.is_structured()) return bytes;
  for (const auto& [key, item] : value.items()) {
    if (key != "images" && key != "image_url")
      bytes += (value.is_object() ? key.size() : 0) + bytes_beside_images(item);
  }
  return bytes;
}

std::string from_base64(std::string text) {
  // Many encoders break lines.
  std::erase_if(text, [](char c) { return c == '\n' || c == '\r' || c == ' '; });
  std::optional<std::string> bytes = media::decode_base64(text);
  if (!bytes) fail<BadImage>("an image is not valid base64");
  return std::move(*bytes);
}

/// Fetches the remote images of one request, which share its limits.
class ImageFetcher {
 public:
  explicit ImageFetcher(const Settings& settings) : allowed_(settings.allows_image_urls) {}

  std::string operator()(const std::string& url) {
    if (!allowed_) fail<BadImage>("an image must be a data URL, unless the server has --allow-image-urls");
    std::string bytes;
    const auto receive = [&](const hub::HttpResponse&, std::string_view piece) {
      received_ += piece.size();
      if (received_ > kMaxImageBytes) fail("the images are over {} bytes", kMaxImageBytes);
      if (std::chrono::steady_clock::now() > deadline_) fail("the images took over {} s", kPatience.count());
      bytes += piece;
    };
    try {
      hub::HttpSession session("", hub::network_settings().certificate_bundle);
      const int status = session.send({.url = url, .timeout = kPatience, .on_body = receive}).status;
      if (status != 200) fail("{} answered with status {}", url, status);
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      fail<BadImage>("cannot fetch an image: {}", error.what());
    }
    return bytes;
  }

 private:
  static constexpr std::chrono::seconds kPatience{20};

  bool allowed_;
  std::size_t received_ = 0;
  std::chrono::steady_clock::time_point deadline_ = std::chrono::steady_clock::now() + kPatience;
};

Image read_image_part(const Fields& part, const Settings& settings, ImageFetcher& fetch) {
  const bool is_bare = part.raw("image_url").is_string();
  const Fields given = is_bare ? Fields() : part.object("image_url");
  const std::string url = is_bare ? part.required_text("image_url") : given.required_text("url");
  const std::string detail = given.choice("detail", {"auto", "low", "high"});
  Image image{.detail = detail == "auto"  ? settings.image_detail
                        : detail == "low" ? ImageDetail::low
                                          : ImageDetail::high};

  const std::string head = lower_case(url.substr(0, url.find(',')));
  if (head.starts_with("http://") || head.starts_with("https://")) {
    image.bytes = fetch(url);
  } else if (head.starts_with("data:") && head.ends_with(";base64") && head.size() < url.size()) {
    image.bytes = from_base64(url.substr(head.size() + 1));
  } else {
    fail<BadImage>("an image's URL must be like data:image/jpeg;base64,...");
  }
  return image;
}

void read_parts(const Fields& given, const Settings& settings, ImageFetcher& fetch, Message& message) {
  bool after_text = false;
  for (const Fields& part : given.objects("content")) {
    const std::string type = part.required_text("type");
    if (type == "text") {
      message.content += (after_text ? "\n" : "") + part.text("text").value_or("");
    } else if (type == "image_url") {
      message.images.emplace_back(read_image_part(part, settings, fetch)).offset = message.content.size();
    } else {
      refuse({400, "invalid_value", "messages"}, "a message holds '{}', and may hold only text and images", type);
    }
    after_text = type == "text" && !message.content.empty();
  }
}

ToolCall read_call(const Fields& function) {
  const Json& arguments = function.raw("arguments");
  const std::string text = arguments.is_object() ? arguments.dump() : function.text("arguments").value_or("");
  return {function.required_text("name"), text.empty() ? "{}" : text};
}

/// Chat templates pair results with calls by their order, and a client that runs calls at once sends results as they
/// finish.
std::vector<Fields> with_results_in_call_order(std::vector<Fields> messages) {
  const auto is_result = [](const Fields& message) { return message.raw("role") == "tool"; };
  for (auto caller = messages.begin(); caller != messages.end(); ++caller) {
    const std::vector<Fields> calls = caller->objects("tool_calls");
    if (calls.size() < 2) continue;
    std::map<Json, std::size_t> places;
    for (const Fields& call : calls) places.emplace(call.raw("id"), places.size());
    std::ranges::stable_sort(caller + 1, std::find_if_not(caller + 1, messages.end(), is_result), {},
                             [&](const Fields& result) {
                               const auto place = places.find(result.raw("tool_call_id"));
                               return place == places.end() ? places.size() : place->second;
                             });
  }
  return messages;
}

}  // namespace

Fields read_json_with_images(HttpRequest& request) {
  Fields fields = read_json(request, kMaxImageBytes / 3 * 4 + kMaxTextBytes);
  if (bytes_beside_images(fields.all()) > kMaxTextBytes)
    refuse({413, "too_large"}, "the body's text is over {} bytes", kMaxTextBytes);
  return fields;
}

std::vector<Image> read_images(const Fields& fields, const Settings& settings) {
  std::vector<Image> images;
  for (std::string& text : fields.list("images"))
    images.push_back({from_base64(std::move(text)), settings.image_detail});
  return images;
}

std::vector<Message> read_messages(const Fields& fields, const Settings& settings) {
  std::vector<Message> messages;
  ImageFetcher fetch(settings);
  for (const Fields& given : with_results_in_call_order(fields.objects("messages"))) {
    const std::string role = given.required_text("role");
    Message& message = messages.emplace_back(role == "developer" ? "system" : role);
    message.images = read_images(given, settings);
    if (given.raw("content").is_array()) {
      read_parts(given, settings, fetch, message);
    } else {
      message.content = given.text("content").value_or("");
    }
    for (const Fields& call : given.objects("tool_calls"))
      message.tool_calls.push_back(read_call(call.object("function")));
    message.reasoning = given.text("reasoning_content").value_or(given.text("thinking").value_or(""));
  }
  return messages;
}

}  // namespace hearth::serve
