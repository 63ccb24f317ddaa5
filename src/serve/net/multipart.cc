#include "serve/net/multipart.h"

#include "base/text.h"

namespace hearth::serve {
namespace {

/// For the preamble, and for one part's headers. Without it, a wrong boundary would be sought through a whole upload.
constexpr std::size_t kMaxFramingBytes = 64 << 10;

/// The value of `name` in a header such as `form-data; name="file"; filename=a.wav`.
std::optional<std::string> header_parameter(std::string_view header, std::string_view name) {
  std::string parameter;
  bool is_quoted = false;
  for (std::size_t at = 0; at <= header.size(); ++at) {
    if (at == header.size() || (header[at] == ';' && !is_quoted)) {
      const std::size_t equals = parameter.find('=');
      if (equals != std::string::npos && lower_case(trim(parameter.substr(0, equals))) == name)
        return trim(parameter.substr(equals + 1));
      parameter.clear();
    } else if (header[at] == '"') {
      is_quoted = !is_quoted;
    } else {
      if (is_quoted && header.substr(at).starts_with("\\\"")) ++at;
      parameter += header[at];
    }
  }
  return std::nullopt;
}

}  // namespace

MultipartParser::MultipartParser(std::string_view content_type, const PartStarter& start_part, const Receiver& receive)
    : start_part_(start_part), receive_(receive) {
  const std::string boundary = header_parameter(content_type, "boundary").value_or("");
  constexpr std::size_t kLongestBoundary = 256;
  if (boundary.empty() || boundary.size() > kLongestBoundary) state_ = State::malformed;
  delimiter_ = "\r\n--" + boundary;
}

bool MultipartParser::push(std::string_view bytes) {
  if (state_ == State::complete) return true;
  std::string_view rest = held_ += bytes;
  while (state_ < State::complete && (state_ == State::head ? take_head(rest) : take_content(rest))) {
  }
  held_.erase(0, held_.size() - rest.size());
  return state_ != State::malformed;
}

bool MultipartParser::take_content(std::string_view& bytes) {
  const std::size_t found = bytes.find(delimiter_);
  // The last bytes may be the start of a delimiter.
  const std::size_t certain = bytes.size() - std::min(bytes.size(), delimiter_.size());
  const std::string_view content = bytes.substr(0, found == std::string_view::npos ? certain : found);
  bytes.remove_prefix(content.size());
  if (state_ == State::content) receive_(content);
  if (state_ == State::preamble) preamble_bytes_ += content.size();
  if (preamble_bytes_ > kMaxFramingBytes) {
    state_ = State::malformed;
    return false;
  }
  if (found == std::string_view::npos) return false;
  bytes.remove_prefix(delimiter_.size());
  state_ = State::head;
  return true;
}

bool MultipartParser::take_head(std::string_view& bytes) {
  if (bytes.starts_with("--")) {
    state_ = State::complete;
    return false;
  }
  const std::size_t end = bytes.find("\r\n\r\n");
  if (std::min(end, bytes.size()) > kMaxFramingBytes) state_ = State::malformed;
  if (end == std::string_view::npos || state_ == State::malformed) return false;

  std::string_view disposition = bytes.substr(0, end);
  disposition.remove_prefix(std::min(lower_case(disposition).find("\r\ncontent-disposition:"), end));
  disposition = disposition.substr(0, disposition.find("\r\n", 1));
  const std::optional<std::string> name = header_parameter(disposition, "name");
  state_ = name ? State::content : State::malformed;
  if (name) start_part_(*name, header_parameter(disposition, "filename").value_or(""));
  bytes.remove_prefix(end + 4);
  return name.has_value();
}

}  // namespace hearth::serve
