#include "speech/respelling.h"

#include <algorithm>
#include <format>

#include "base/text.h"
#include "speech/code_points.h"

namespace hearth::speech {
namespace {

using commands::Symbol;

/// A text in which each byte knows the byte of the heard text that it stands for.
struct Rewritten {
  /// Spreads `more` over the heard bytes from `begin` to `end`.
  void append(std::string_view more, int begin, int end) {
    const auto last = std::max<std::ptrdiff_t>(1, std::ssize(more) - 1);
    for (int at = 0; at < std::ssize(more); ++at) {
      if (more[at] == ' ' && text.ends_with(' ')) continue;
      text += more[at];
      origins.push_back(begin + static_cast<int>(std::max(0, end - 1 - begin) * std::ptrdiff_t{at} / last));
    }
  }

  std::string text;
  std::vector<int> origins;
};

std::string with_capital(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  utf8proc_int32_t letter = 0;
  if (first == text.npos) return std::string(text);
  const auto size =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(&text[first]), std::ssize(text) - first, &letter);
  if (size < 0) return std::string(text);
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto end = bytes.begin() + utf8proc_encode_char(utf8proc_totitle(letter), bytes.data());
  return std::string(text).replace(first, size, std::string(bytes.begin(), end));
}

bool has_capital(std::string_view text) {
  return std::ranges::any_of(to_code_points(text), [](char32_t letter) { return utf8proc_isupper(letter) != 0; });
}

bool starts_a_sentence(std::string_view before) {
  const std::string text = trim(before);
  return text.empty() || text.ends_with('.') || text.ends_with('?') || text.ends_with('!');
}

Rewritten with_names(std::string_view heard, const commands::NameTrie& names) {
  const std::vector<Symbol> symbols = commands::fold(heard);
  Rewritten result;
  int done = 0;
  const auto copy_up_to = [&](int end) {
    for (; done < end; ++done) {
      result.text += heard[done];
      result.origins.push_back(done);
    }
  };
  for (const auto& [first, end, spelling] : names.find(symbols)) {
    int begin = symbols[first].begin;
    int stop = symbols[end - 1].end;
    // The model may have written the name's own punctuation already, as in "Dr." or ".NET".
    const std::vector<Symbol> own = commands::fold(spelling);
    const std::string_view lead = spelling.substr(0, own.front().begin);
    const std::string_view tail = spelling.substr(own.back().end);
    if (heard.substr(0, begin).ends_with(lead)) begin -= static_cast<int>(lead.size());
    if (heard.substr(stop).starts_with(tail)) stop += static_cast<int>(tail.size());
    copy_up_to(begin);
    const bool keeps_capital =
        !has_capital(spelling) && starts_a_sentence(result.text) && has_capital(heard.substr(begin, stop - begin));
    result.append(keeps_capital ? with_capital(spelling) : spelling, begin, stop);
    done = stop;
  }
  copy_up_to(static_cast<int>(heard.size()));
  return result;
}

Rewritten as_command(std::string_view heard, const commands::Parse& parse) {
  const std::vector<Symbol> symbols = commands::fold(heard);
  Rewritten result;
  result.append(" ", 0, 0);
  for (const commands::Parse::Piece& piece : parse.pieces) {
    const int end = piece.end == 0 ? symbols.at(0).begin : symbols.at(piece.end - 1).end;
    const int begin = piece.first == piece.end ? std::max(0, end - 1) : symbols[piece.first].begin;
    const std::string_view text = piece.is_wildcard ? heard.substr(begin, end - begin) : piece.text;
    const std::string core = trim(text, " ");
    if (text.starts_with(' ')) result.append(" ", begin, begin);
    result.append(result.text == " " && !has_capital(core) ? with_capital(core) : core, begin, end);
    if (text.ends_with(' ')) result.append(" ", end, end);
  }
  if (result.text.ends_with(' ')) result.text.pop_back();
  return result;
}

/// "(?) Turn on/off the lamp". No template matches that, and a language model can ask which was meant.
Rewritten as_question(std::string_view heard, const Verdict& verdict) {
  const std::string first = written_command(heard, verdict.parse) + ' ';
  const std::string second = verdict.rival + ' ';
  const std::size_t lead = first.rfind(' ', std::ranges::mismatch(first, second).in1 - first.begin() - 1);
  std::size_t tail = 0;
  for (std::size_t size = 1; size + lead + 1 < std::min(first.size(), second.size()); ++size) {
    if (first[first.size() - size] != second[second.size() - size]) break;
    if (first[first.size() - size] == ' ') tail = size;
  }
  Rewritten result;
  result.append(" " + trim(std::format("(?){}/{}", first.substr(0, first.size() - tail), second.substr(lead + 1))), 0,
                static_cast<int>(heard.size()));
  return result;
}

/// The words of a rewritten text, each with the times of the heard words that it stands for.
std::vector<Word> carried_words(const std::vector<Word>& heard, const Rewritten& rewritten) {
  std::vector<int> owners;
  for (int index = 0; index < std::ssize(heard); ++index) owners.insert(owners.end(), heard[index].text.size(), index);
  const auto owner = [&](std::size_t at) {
    return owners[std::min<std::size_t>(rewritten.origins[at], owners.size() - 1)];
  };
  const std::string& text = rewritten.text;
  // Chinese and its kin have words without a space in front.
  const auto starts_word = [&](std::size_t at) {
    if (text[at - 1] == ' ' || (text[at] & 0xC0) == 0x80) return false;
    return text[at] == ' ' || (owner(at) != owner(at - 1) && !heard[owner(at)].text.starts_with(' '));
  };
  std::vector<Word> words;
  for (std::size_t begin = 0, end = 1; begin < text.size(); begin = end++) {
    while (end < text.size() && !starts_word(end)) ++end;
    const Word& first = heard[owner(std::min(end - 1, text.find_first_not_of(' ', begin)))];
    const Word& last = heard[owner(end - 1)];
    Word word{text.substr(begin, end - begin), first.start, last.end, std::min(first.probability, last.probability)};
    if (!words.empty() && words.back().end > word.start) {
      // Two words share one that was heard.
      const double share = static_cast<double>(words.back().text.size()) /
                           static_cast<double>(words.back().text.size() + word.text.size());
      word.start = words.back().end = words.back().start + share * (word.end - words.back().start);
    }
    words.push_back(std::move(word));
  }
  return words;
}

void rewrite(Segment& segment, const Rewritten& rewritten) {
  if (rewritten.text == segment.text) return;
  if (!segment.words.empty()) segment.words = carried_words(segment.words, rewritten);
  segment.text = rewritten.text;
}

void join_into_one(std::vector<Segment>& segments) {
  Segment& whole = segments.front();
  for (const Segment& part : std::span(segments).subspan(1)) {
    whole.text += part.text;
    whole.end = part.end;
    whole.words.insert(whole.words.end(), part.words.begin(), part.words.end());
    whole.tokens.insert(whole.tokens.end(), part.tokens.begin(), part.tokens.end());
  }
  segments.resize(1);
}

}  // namespace

void respell(std::vector<Segment>& segments, const commands::NameTrie* names, const Verdict& verdict) {
  if (!verdict.parse.pieces.empty() && !segments.empty()) {
    join_into_one(segments);
    Segment& whole = segments.front();
    rewrite(whole,
            verdict.match == Match::command ? as_command(whole.text, verdict.parse) : as_question(whole.text, verdict));
    if (verdict.match == Match::command) whole.intent = verdict.parse.meaning.intent;
  } else if (names != nullptr) {
    for (Segment& segment : segments) rewrite(segment, with_names(segment.text, *names));
  }
  for (Segment& segment : segments) segment.match = verdict.match;
}

std::string written_command(std::string_view heard, const commands::Parse& parse) {
  return as_command(heard, parse).text;
}

std::string respell_settled(std::string_view heard, const commands::NameTrie& names) {
  const std::vector<Symbol> symbols = commands::fold(heard);
  const int length = names.settled_length(symbols);
  if (length == std::ssize(symbols)) return with_names(heard, names).text;
  // A name may bring punctuation of its own, so none is shown before it.
  return with_names(heard.substr(0, length == 0 ? 0 : symbols[length - 1].end), names).text;
}

}  // namespace hearth::speech
