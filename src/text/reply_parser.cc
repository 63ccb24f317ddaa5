#include "text/reply_parser.h"

#include "base/text.h"
#include "text/marker_search.h"

namespace hearth::text {
namespace {

constexpr const char* kSpaces = " \t\r\n";

}  // namespace

void ReplyParser::push(std::string_view text) {
  held_ += text;
  while (advance()) {
  }
}

bool ReplyParser::advance() {
  if (part_ == Part::start) return read_start();
  if (part_ == Part::call) return read_call();
  const bool thinking = part_ == Part::reasoning;
  const std::string_view opening = options_.tools.empty() ? std::string_view() : format_.open;
  // In a reply that is JSON, a marker is only ever part of a string.
  const bool is_json = !options_.json_schema.empty() && !message_.content.empty();
  if (!read_until(thinking ? kEndThink : is_json ? "" : opening)) return false;
  part_ = thinking ? Part::start : Part::call;
  return true;
}

bool ReplyParser::read_start() {
  held_.erase(0, held_.find_first_not_of(kSpaces));
  if (held_.size() < kThink.size() && kThink.starts_with(held_)) return false;
  const bool is_bare_call = !options_.tools.empty() && format_.open.empty() && held_.starts_with('{');
  part_ = held_.starts_with(kThink) ? Part::reasoning : is_bare_call ? Part::call : Part::content;
  if (part_ == Part::reasoning) held_.erase(0, kThink.size());
  return true;
}

bool ReplyParser::read_until(std::string_view marker) {
  const std::size_t found = marker.empty() ? std::string::npos : held_.find(marker);
  const std::string_view before =
      std::string_view(held_).substr(0, found != std::string::npos ? found : possible_start(held_, marker));
  // Space before a marker belongs to neither side.
  const std::size_t sure = marker.empty() ? before.size() : before.find_last_not_of(kSpaces) + 1;
  emit(held_.substr(0, sure));
  held_.erase(0, found != std::string::npos ? found + marker.size() : sure);
  return found != std::string::npos;
}

bool ReplyParser::read_call() {
  // An argument may hold the marker too.
  for (std::size_t at = 0; !format_.close.empty() && (at = held_.find(format_.close, at)) != std::string::npos; ++at) {
    if (!take_call(std::string_view(held_).substr(0, at))) continue;
    held_.erase(0, at + format_.close.size());
    part_ = Part::content;
    return true;
  }
  return false;
}

bool ReplyParser::take_call(std::string_view text) {
  const Json call = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!call.contains("name") || !call["name"].is_string() || !call.contains(format_.arguments_key)) return false;
  if (std::ranges::count(options_.tools, call["name"].get<std::string>(), &Tool::name) == 0) return false;
  message_.tool_calls.push_back({call["name"], call[format_.arguments_key].dump()});
  if (options_.on_tool_call) options_.on_tool_call(message_.tool_calls.back());
  return true;
}

void ReplyParser::emit(std::string text) {
  const bool thinking = part_ == Part::reasoning;
  std::string& whole = thinking ? message_.reasoning : message_.content;
  if (whole.empty()) text.erase(0, text.find_first_not_of(kSpaces));
  whole += text;
  if (const auto& tell = thinking ? options_.on_reasoning : options_.on_text; tell && !text.empty()) tell(text);
}

Message ReplyParser::finish(bool was_cut) {
  if (part_ != Part::call) {
    // What is held is white space and the start of a marker.
    if (was_cut && !options_.tools.empty()) held_.clear();
    emit(message_.tool_calls.empty() ? held_ : trim(held_));
  } else if (!take_call(held_.substr(0, possible_start(held_, format_.close)))) {
    // Without markers, JSON that is no call is the answer to a schema.
    has_dropped_call_ = !format_.open.empty() || options_.json_schema.empty();
    if (!has_dropped_call_) emit(held_);
  }
  return std::move(message_);
}

}  // namespace hearth::text
