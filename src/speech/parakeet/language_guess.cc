#include "speech/parakeet/language_guess.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <utility>

#include "speech/code_points.h"
#include "speech/parakeet/scripts.h"

namespace hearth::speech {
namespace {

struct LanguageClues {
  std::string_view code;
  /// Those that the language uses beyond the letters common to its script.
  std::u32string_view letters;
  /// Common words in lower case, each between spaces.
  std::u32string_view words;
};

// clang-format off
constexpr std::array<LanguageClues, 25> kLanguageClues = {{
    {"bg", U"ъ",
     U" и в на не да се е за от с че са по това като ще си но към който която които беше има много какво във съм или "
     U"до "},
    {"cs", U"áčďéěíňóřšťúůýž",
     U" a se na je v že to s z do o i k ve pro ale jako jsem jsou byl není který které jak co tak by po od za nebo "
     U"také "},
    {"da", U"æøåé",
     U" og i at det er en til på af for med den de ikke der som har et jeg var fra kan vi om men hvad blev sig efter "
     U"også noget "},
    {"de", U"äöüß",
     U" der die das und ist in zu den von nicht mit es ein eine ich sie auf für im dem des sich auch wie aus an wird "
     U"sind dass werden oder bei war als um so was "},
    {"el", U"",
     U" και το να η ο της του την σε με για τα που δεν είναι από των στο οι θα "},
    {"en", U"",
     U" the of and to a in is that it was i for on you he she with as at be this have not are but his her they what "
     U"had from by we my off all there were which an me no so do "},
    {"es", U"áéíóúüñ",
     U" de la que el en y a los las se del un una por con no es para su al lo como más pero sus le está son muy qué "
     U"ha fue o me "},
    {"et", U"äöüõšž",
     U" ja on ei et see ta kui ka oli aga ma mis oma siis ning või nii seda kes veel mida kas ole selle me "},
    {"fi", U"äö",
     U" ja on ei että se hän oli ovat mutta kun myös tai joka niin kuin ole tämä sen minä mitä jos vain nyt sitä "
     U"kanssa "},
    {"fr", U"àâçéèêëîïôœùû",
     U" de la le les et des en un une du est que qui dans pour pas au sur il elle ce ne je vous avec sont plus par "
     U"se à l d qu c a on quelle quel aux ou "},
    {"hr", U"čćđšž",
     U" i je u se na da su za od s a ne to što koji koja ali kao iz će bi sam nije ili biti kako samo bio o "},
    {"hu", U"áéíóöőúüű",
     U" a az és hogy nem is egy van meg de ez volt csak már mint el ha vagy még azt nagyon kell én mi "},
    {"it", U"àèéìòù",
     U" di e il la che in a per un una è non del della le i con si da sono al lo gli come ma più nel anche dei alla "
     U"questo ha l "},
    {"lt", U"ąčęėįšųūž",
     U" ir kad yra į su iš tai o bet buvo kaip ne jis ji aš apie savo ar dėl nuo per kai labai taip "},
    {"lv", U"āčēģīķļņšūž",
     U" un ir ka ar par no uz bet kas lai vai arī tas es to kā nav bija pēc pie viņš ļoti tā mēs "},
    {"mt", U"àċġħż",
     U" il l u ta li fil tal ma biex minn għal dan din hu hija kien fuq ukoll jew huwa lill mill kif f "},
    {"nl", U"ëïé",
     U" de het een en van in is dat op te ik niet zijn met voor je er aan die ook maar als om hij wat uit naar bij "
     U"wordt was we "},
    {"pl", U"ąćęłńóśźż",
     U" i w się na nie z do to że jest o a jak ale po co tak od za przez dla są jego czy tym być oraz "},
    {"pt", U"áàâãçéêíóôõú",
     U" de a o que e do da em um uma para é com não os as no na por mais dos das se como mas foi ao são seu sua você "
     U"está ou "},
    {"ro", U"ăâîșțşţ",
     U" de și în a la cu că nu pe este o un din să se care mai pentru ce sunt au fost dar sau lui al "},
    {"ru", U"ыэёъ",
     U" и в не на что я с он как это по но к из у за от так все она они был было для мы вы его только или если до "},
    {"sk", U"áäčďéíĺľňóôŕšťúýž",
     U" a sa na je v že to s z do o aj k vo pre ale ako som sú bol nie ktorý ktoré čo tak by po od za alebo "},
    {"sl", U"čšž",
     U" in je v se na da so za z s ki ne pa to bi tudi ali kot iz od bo sem ni kaj lahko zelo bil po "},
    {"sv", U"åäöé",
     U" och i att det är en som på av för med den de inte till har ett jag var från kan vi om men vad sig efter "
     U"också "},
    {"uk", U"іїєґ",
     U" і в не на що я з він як це до та у за від але для ми ви вона вони був було його є й або якщо по "},
}};
// clang-format on

/// The logarithm of the odds that one matching word or letter gives a language over one that lacks it.
constexpr double kLogOddsPerClue = 2.5;
/// Alone in its script, a language must still beat the chance that the text is in none of the 25.
constexpr double kWeightOfOtherLanguages = 0.1;

/// The distinct words and letters of a text, in lower case. A repeat says little that is new.
struct TextEvidence {
  explicit TextEvidence(std::string_view text) {
    std::u32string word;
    for (const char32_t point : to_code_points(text) + U' ') {
      if (const std::optional<Script> script = script_of_letter(point)) {
        ++letters_in_script.at(static_cast<int>(*script));
        word.push_back(utf8proc_tolower(point));
        letters.insert(word.back());
      } else if (!word.empty()) {
        words.insert(U' ' + std::exchange(word, {}) + U' ');
      }
    }
  }

  int matches(const LanguageClues& clues) const {
    return static_cast<int>(
        std::ranges::count_if(clues.letters, [&](char32_t letter) { return letters.contains(letter); }) +
        std::ranges::count_if(words, [&](const std::u32string& word) { return clues.words.find(word) != word.npos; }));
  }

  /// Each between spaces.
  std::set<std::u32string> words;
  std::set<char32_t> letters;
  std::array<int, 3> letters_in_script{};
};

}  // namespace

std::optional<LanguageGuess> guess_language(std::string_view text) {
  const TextEvidence evidence(text);
  if (evidence.letters.empty()) return std::nullopt;
  const auto script =
      static_cast<Script>(std::ranges::max_element(evidence.letters_in_script) - evidence.letters_in_script.begin());

  std::string_view best;
  double best_weight = 0;
  double total_weight = kWeightOfOtherLanguages;
  for (const LanguageClues& clues : kLanguageClues) {
    if (script_of_language(clues.code) != script) continue;
    const double weight = std::exp(kLogOddsPerClue * evidence.matches(clues));
    total_weight += weight;
    if (weight > best_weight) best = clues.code;
    best_weight = std::max(best_weight, weight);
  }
  if (2 * best_weight <= total_weight) return std::nullopt;
  return LanguageGuess{.code = best, .probability = static_cast<float>(best_weight / total_weight)};
}

}  // namespace hearth::speech
