#include "speech/recording/written_style.h"

#include <algorithm>

#include "speech/code_points.h"
#include "speech/recording/text_edit.h"

namespace hearth::speech {

bool lacks_style(std::string_view text) {
  constexpr int kLettersInASentence = 100;
  const std::u32string points = to_code_points(text);
  const auto capitals = std::ranges::count_if(points, is_upper_point);
  const auto small = std::ranges::count_if(points, is_lower_point);
  const bool has_marks = points.find_first_of(U".,?!;:") != points.npos;
  return capitals + small >= kLettersInASentence && (!has_marks || small == 0);
}

bool ends_sentence(std::string_view text) {
  const std::u32string points = to_code_points(text);
  const std::size_t last = points.find_last_not_of(U"\"'”’»)]」』 ");
  return last != points.npos && std::u32string_view(U".?!…。？！؟।").find(points[last]) != points.npos;
}

void start_with_capital(Segment& segment) {
  const std::u32string points = to_code_points(segment.text);
  const std::size_t first = points.find_first_not_of(U" \"'“‘«¿¡(");
  // "iPhone" has its own capital. Georgian has capitals, but not for this use.
  if (first == points.npos || !is_lower_point(points[first]) ||
      (first + 1 < points.size() && is_upper_point(points[first + 1])))
    return;
  const char32_t capital = utf8proc_totitle(static_cast<utf8proc_int32_t>(points[first]));
  replace_text(segment, to_utf8(points.substr(0, first)).size(), to_utf8(points.substr(first, 1)).size(),
               to_utf8({&capital, 1}));
}

void end_with_full_stop(Segment& segment) {
  const std::u32string points = to_code_points(segment.text);
  if (std::ranges::none_of(points, is_lower_point) || is_punctuation_point(points.back()) || points.back() == ' ')
    return;
  replace_text(segment, segment.text.size(), 0, ".");
}

}  // namespace hearth::speech
