#include "speech/whisper/character_timing.h"

#include <algorithm>
#include <numeric>

#include "formats/alignment_heads.h"
#include "models/input_names.h"
#include "speech/code_points.h"
#include "speech/whisper/alignment.h"

namespace hearth::speech {
namespace {

/// Characters would overrun the decoder's 448 positions. So they are fed in parts of about this many, each after the
/// ordinary tokens of the text before it.
constexpr std::size_t kCharactersPerPart = 160;
constexpr int kCharactersPerRun = 128;

/// A text as single characters, in lower case and without punctuation.
struct Spelling {
  std::vector<int> rows;
  /// For each of the text's tokens, and then for its end: the first row from there on, and the first that is no space.
  std::vector<std::size_t> first_rows;
  std::vector<std::size_t> first_letters;
};

Spelling spell(const Whisper& whisper, std::span<const int> text) {
  const int space = whisper.tokenizer.encode(" ").front();
  Spelling spelling;
  std::string unfinished;
  bool is_between_words = false;
  for (std::size_t index = 0; index < text.size(); ++index) {
    spelling.first_rows.push_back(spelling.rows.size());
    unfinished += whisper.tokenizer.bytes(text[index]);
    const std::string_view next = index + 1 < text.size() ? whisper.tokenizer.bytes(text[index + 1]) : "";
    if (!next.empty() && (next[0] & 0xC0) == 0x80) continue;
    for (const char32_t point : to_code_points(std::exchange(unfinished, {}))) {
      if (point == ' ' || point == '-') is_between_words = !spelling.rows.empty();
      if (point == ' ' || is_punctuation_point(point)) continue;
      if (std::exchange(is_between_words, false)) spelling.rows.push_back(space);
      const char32_t lower = utf8proc_tolower(static_cast<utf8proc_int32_t>(point));
      std::ranges::copy(whisper.tokenizer.encode(to_utf8({&lower, 1})), std::back_inserter(spelling.rows));
    }
  }
  spelling.first_rows.push_back(spelling.rows.size());
  for (const std::size_t row : spelling.first_rows)
    spelling.first_letters.push_back(row < spelling.rows.size() && spelling.rows[row] == space ? row + 1 : row);
  return spelling;
}

/// Runs the aligner, and keeps the scores of each row that predicts a character.
class ScoreReader {
 public:
  ScoreReader(graph::Runner& aligner, graph::Context& context, int positions, AlignmentScores& scores)
      : aligner_(aligner), context_(context), slots_(positions), scores_(scores) {
    std::iota(slots_.begin(), slots_.end(), 0);
  }

  /// The first `cached` tokens were fed before. Token `first_kept` predicts the character `first_row`.
  void feed(std::span<const int> tokens, int cached, int first_kept, int first_row,
            const std::function<void()>& checkpoint) {
    const int end = static_cast<int>(std::min(tokens.size(), slots_.size()));
    for (int first = cached; first < end; first += kCharactersPerRun) {
      checkpoint();
      const int count = std::min(kCharactersPerRun, end - first);
      const graph::Sequence sequence{&context_, count, std::span(slots_).first(first + count)};
      const auto outputs = aligner_.run({{&sequence, 1}, {{models::kTokens, tokens.subspan(first, count)}}});
      for (int row = std::max(first, first_kept); row < first + count; ++row) {
        for (int head = 0; head < scores_.heads; ++head) {
          std::copy_n(outputs[head].row(row - first).begin(), scores_.columns,
                      scores_.row(head, first_row + row - first_kept).begin());
        }
      }
    }
  }

 private:
  graph::Runner& aligner_;
  graph::Context& context_;
  std::vector<int> slots_;
  AlignmentScores& scores_;
};

}  // namespace

std::vector<double> time_by_characters(const Whisper& whisper, graph::Runner& aligner, graph::Context& context,
                                       std::span<const int> start_sequence, std::span<const int> text, int frames,
                                       const std::function<void()>& checkpoint) {
  const Spelling spelling = spell(whisper, text);
  std::vector<int> lags;
  for (const formats::CharacterHead& head : formats::character_heads(whisper.config)) lags.push_back(head.lag);
  AlignmentScores scores{static_cast<int>(lags.size()), static_cast<int>(spelling.rows.size()) + 1,
                         frames / SpecialTokens::kFramesPerTimestamp};
  ScoreReader reader(aligner, context, whisper.config.decoder.positions, scores);

  const std::size_t parts = spelling.rows.size() / kCharactersPerPart + 1;
  int cached = 0;
  for (std::size_t part = 1, first = 0, end = 0; first < text.size(); ++part, first = end) {
    // A part ends before a word, if one starts soon enough.
    constexpr std::size_t kLongWord = 16;
    const std::size_t wanted = spelling.rows.size() * part / parts;
    const auto is_cut = [&](std::size_t token) {
      const std::size_t row = spelling.first_rows[token];
      return part < parts && row >= wanted + (spelling.first_letters[token] > row ? 0 : kLongWord);
    };
    for (end = first + 1; end < text.size() && !is_cut(end);) ++end;

    std::vector<int> tokens(start_sequence.begin(), start_sequence.end());
    tokens.push_back(whisper.special.no_timestamps);
    tokens.insert(tokens.end(), text.begin(), text.begin() + first);
    const int context_length = static_cast<int>(tokens.size());
    tokens.insert(tokens.end(), spelling.rows.begin() + spelling.first_rows[first],
                  spelling.rows.begin() + spelling.first_rows[end]);
    reader.feed(tokens, std::exchange(cached, context_length), context_length - 1,
                static_cast<int>(spelling.first_rows[first]), checkpoint);
  }

  const std::vector<int> columns = align_characters(std::move(scores), lags);
  std::vector<double> boundaries;
  boundaries.reserve(spelling.first_letters.size());
  for (const std::size_t row : spelling.first_letters)
    boundaries.push_back(seconds_of(columns[row] * SpecialTokens::kFramesPerTimestamp));
  return boundaries;
}

}  // namespace hearth::speech
