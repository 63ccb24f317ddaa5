#include "speech/subtitles/break_costs.h"

#include <algorithm>
#include <string>

#include "speech/code_points.h"
#include "speech/recording/written_style.h"

namespace hearth::speech {
namespace {

/// Each list has a space on both sides of every word.
struct FunctionWords {
  std::string_view language;
  /// With relative pronouns.
  std::string_view conjunctions;
  std::string_view prepositions;
  /// Articles, possessives and subject pronouns, which lean on the next word.
  std::string_view leaning;
};

constexpr FunctionWords kFunctionWords[] = {
    {"en",
     " and but or nor so yet because although though while whereas if unless until when whenever where which who whom "
     "whose that as since whether than ",
     " of in on at to for from with without by about into onto over under through between among before after during "
     "against upon toward towards within across ",
     " a an the my your his its our their i he she we they very every no "},
    {"de", " und aber oder denn sondern weil dass wenn als ob obwohl während damit wie wo ",
     " in im an am auf aus bei beim mit nach seit von vom zu zum zur für gegen ohne um durch über unter vor zwischen ",
     " der die das den dem des ein eine einen einem einer eines mein meine sein seine ihre unser kein keine sehr "},
    {"fr", " et mais ou donc car parce que qui quand lorsque si comme dont où puisque ",
     " de du des à au aux en dans par pour sur sous avec sans chez vers entre depuis pendant ",
     " le la les un une mon ma mes ton ta son sa ses notre votre leur ce cet cette ces je tu il ils on ne très "},
    {"es", " y e pero o sino porque que cuando si aunque como donde mientras quien ",
     " de del a al en con sin por para sobre entre desde hasta hacia durante ",
     " el la los las un una unos unas mi mis tu su sus este esta estos estas se no muy "},
    {"pt", " e mas ou porque que quando se embora como onde enquanto ",
     " de do da dos das em no na nos nas com sem por pelo pela para sobre entre desde até ao à ",
     " o a os as um uma meu minha seu sua este esta não muito "},
    {"it", " e ma o perché che quando se come dove mentre ",
     " di del della dei delle a al alla da dal in nel nella con su sul per tra fra senza ",
     " il lo la i gli le un uno una mio mia suo sua questo questa non molto "},
    {"nl", " en maar of want omdat dat als toen terwijl hoewel die waar ",
     " van in op aan met voor naar bij uit door over onder tegen zonder tussen om ",
     " de het een mijn jouw onze hun deze geen "},
    {"zh", " 但 但是 而 而且 并且 並且 因为 因為 所以 如果 虽然 雖然 然后 然後 不过 不過 或者 以及 ",
     " 在 于 於 从 從 对 對 把 被 向 为 為 ", " 这 這 那 该 該 每 很 不 一个 一個 "},
    {"ja", " しかし そして また でも だから または ", " ", " この その あの お ご "},
};

constexpr std::string_view kTitles = " mr. mrs. ms. dr. prof. st. sr. sra. hr. mme. sig. vs. e.g. i.e. z.b. ";
/// Particles after which a Japanese or Chinese phrase ends, and which never start one.
constexpr std::u32string_view kParticles = U"はがをにでともへのやてねよか的了吗嗎呢吧着著";

bool is_listed(std::string_view list, std::u32string word) {
  for (char32_t& point : word) point = utf8proc_tolower(static_cast<utf8proc_int32_t>(point));
  return list.find(' ' + to_utf8(word) + ' ') != list.npos;
}

}  // namespace

double break_cost(std::string_view before, std::string_view after, std::string_view language) {
  constexpr double kClause = 3;
  constexpr double kConjunction = 7;
  constexpr double kPreposition = 10;
  constexpr double kAnywhere = 15;
  constexpr double kAfterLeaningWord = 28;
  constexpr double kWithinName = 40;
  const std::u32string left = to_code_points(before);
  const std::u32string right = to_code_points(after);

  // "I." ends many an English sentence.
  const bool is_initial = left.size() == 2 && is_upper_point(left[0]) && left[0] != 'I' && left[1] == '.';
  if (is_initial || is_listed(kTitles, left)) return kWithinName;
  if (ends_sentence(before)) return is_lower_point(right[0]) ? kClause : kBreakAfterSentence;
  if (std::u32string_view(U",;:—–)，、；：،").find(left.back()) != left.npos) return kClause;

  const auto* words = std::ranges::find(kFunctionWords, language.empty() ? "en" : language, &FunctionWords::language);
  const FunctionWords known = words != std::end(kFunctionWords) ? *words : FunctionWords();
  if (is_listed(known.leaning, left) || is_listed(known.prepositions, left)) return kAfterLeaningWord;
  if (is_listed(known.conjunctions, left)) return (kAnywhere + kAfterLeaningWord) / 2;
  if (is_listed(known.conjunctions, right)) return kConjunction;
  if (is_listed(known.prepositions, right)) return kPreposition;
  const auto is_digit = [](char32_t point) { return point >= '0' && point <= '9'; };
  const bool is_name = is_upper_point(left[0]) && (is_digit(right[0]) || (is_upper_point(right[0]) && right != U"I"));
  if (is_name || is_digit(left.back()) || left.back() == '-') return kWithinName;
  if (kParticles.find(right[0]) != left.npos && right.size() == 1) return kAfterLeaningWord;
  if (kParticles.find(left.back()) != left.npos) return kPreposition;
  // Hiragana after another character is mostly that word's ending.
  return right[0] >= U'ぁ' && right[0] <= U'ゖ' ? kAfterLeaningWord : kAnywhere;
}

}  // namespace hearth::speech
