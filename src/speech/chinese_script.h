#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hearth::speech {

/// Keeps a recording's Chinese to simplified or to traditional characters. Whisper picks either for each window.
class ChineseScript {
 public:
  /// The region or script of a Chinese tag in the language option decides, as in "zh-TW". Without one, the first text
  /// that shows a script does.
  explicit ChineseScript(std::string_view language_option);

  bool is_decided() const { return is_traditional_.has_value(); }
  /// The result has as many bytes as `text`, so that offsets into it stay right.
  std::string convert(const std::string& text);

 private:
  std::optional<bool> is_traditional_;
};

}  // namespace hearth::speech
