#include "speech/text_difference.h"

#include <algorithm>

namespace hearth::speech {

TextDifference text_difference(std::span<const commands::Symbol> free, std::span<const commands::Symbol> sentence,
                               const commands::Parse& parse) {
  const int rows = static_cast<int>(free.size());
  const int columns = static_cast<int>(sentence.size());
  const auto differs = [&](int i, int j) { return free[i - 1].code != sentence[j - 1].code ? 1 : 0; };
  std::vector edits(rows + 1, std::vector<int>(columns + 1));
  for (int i = 0; i <= rows; ++i) {
    for (int j = 0; j <= columns; ++j) {
      edits[i][j] = i == 0 || j == 0
                        ? i + j
                        : std::min({edits[i - 1][j] + 1, edits[i][j - 1] + 1, edits[i - 1][j - 1] + differs(i, j)});
    }
  }

  std::vector<bool> is_in_slot(columns);
  for (const commands::Parse::Piece& piece : parse.pieces)
    std::fill(is_in_slot.begin() + piece.first, is_in_slot.begin() + piece.end, piece.is_in_slot);
  TextDifference difference{edits[rows][columns]};
  struct {
    int length = 0;
    int explained = 0;
    int replaced = 0;
  } word;
  for (int i = rows, j = columns; i > 0;) {
    if (j > 0 && edits[i][j] == edits[i - 1][j - 1] + differs(i, j)) {
      ++(differs(i, j) == 0 || is_in_slot[j - 1] ? word.explained : word.replaced);
      --j;
    } else if (edits[i][j] != edits[i - 1][j] + 1) {
      --j;
      continue;
    }
    ++word.length;
    if (!free[--i].starts_word) continue;
    // The start of speech is often cut or masked, so a first word counts only if little stands in its place.
    const int accounted = word.explained + (i == 0 ? word.replaced : 0);
    if (2 * accounted < word.length + (word.replaced > 0 && i > 0 ? 1 : 0))
      difference.ignored_words.push_back(word.length);
    difference.changes_short_word |= i > 0 && word.length <= 3 && word.replaced > 0;
    word = {};
  }
  return difference;
}

}  // namespace hearth::speech
