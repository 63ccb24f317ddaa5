#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

#include "speech/languages.h"
#include "speech/parakeet/language_guess.h"
#include "speech/parakeet/scripts.h"

namespace hearth::speech {
namespace {

TEST(ParakeetScripts, BanOnlyLettersOfOtherScripts) {
  const std::vector<std::string> pieces = {"", " ", "7", " ¿", "×", " the", "ș", " да", "ґ", "Ώ", "aд"};
  const auto banned_pieces = [&](std::string_view language) {
    const BannedTokens banned = tokens_of_other_scripts(pieces, language);
    std::string joined;
    for (std::size_t id = 0; id < pieces.size(); ++id) joined += banned.at(id) ? "[" + pieces[id] + "]" : "";
    return joined;
  };
  EXPECT_EQ(banned_pieces("ro"), "[ да][ґ][Ώ][aд]");
  EXPECT_EQ(banned_pieces("uk"), "[ the][ș][Ώ][aд]");
  EXPECT_EQ(banned_pieces("el"), "[ the][ș][ да][ґ][aд]");
}

TEST(LanguageGuess, KnowsASentenceInEachLanguage) {
  const std::map<std::string_view, std::string_view> sentences = {
      {"bg", "Мисля, че утре ще вали и няма да излизаме от къщи."},
      {"cs", "Myslím, že zítra bude pršet, ale ještě to není jisté."},
      {"da", "Jeg tror, at det bliver regnvejr i morgen, og vi går ikke ud af huset."},
      {"de", "Ich glaube, dass es morgen regnet und wir zu Hause bleiben."},
      {"el", "Νομίζω ότι αύριο θα βρέξει και θα μείνουμε σπίτι."},
      {"en", "I think that it will rain tomorrow and we will stay at home."},
      {"es", "Creo que mañana va a llover y nos quedaremos en casa."},
      {"et", "Ma arvan, et homme sajab vihma ja me jääme koju."},
      {"fi", "Luulen, että huomenna sataa, mutta se ei ole varmaa."},
      {"fr", "Je pense qu'il va pleuvoir demain et que nous resterons à la maison."},
      {"hr", "Mislim da će sutra padati kiša i ostat ćemo u kući."},
      {"hu", "Azt hiszem, hogy holnap esni fog, és otthon maradunk."},
      {"it", "Penso che domani pioverà e non usciremo di casa."},
      {"lt", "Manau, kad rytoj lis ir mes liksime namuose."},
      {"lv", "Es domāju, ka rīt līs un mēs paliksim mājās."},
      {"mt", "Naħseb li għada se tagħmel ix-xita u se nibqgħu d-dar."},
      {"nl", "Ik denk dat het morgen gaat regenen en we thuis blijven."},
      {"pl", "Myślę, że jutro będzie padać i zostaniemy w domu."},
      {"pt", "Acho que amanhã vai chover e não vamos sair de casa."},
      {"ro", "Cred că mâine va ploua și vom rămâne acasă."},
      {"ru", "Я думаю, что завтра будет дождь и мы останемся дома."},
      {"sk", "Myslím, že zajtra bude pršať, ale ešte to nie je isté."},
      {"sl", "Mislim, da bo jutri deževalo in bomo ostali doma."},
      {"sv", "Jag tror att det regnar i morgon och att vi stannar hemma."},
      {"uk", "Я думаю, що завтра буде дощ і ми залишимося вдома."}};
  ASSERT_EQ(parakeet_v3_languages().size(), sentences.size());
  for (const std::string_view code : parakeet_v3_languages()) {
    EXPECT_TRUE(find_language(code)) << code;
    EXPECT_EQ(guess_language(sentences.at(code)).value_or(LanguageGuess{}).code, code);
  }
}

TEST(LanguageGuess, GivesNothingWithoutEvidence) {
  for (const char* text : {"", " 42.", " Stop.", " de la", " Привет", " 你好", "\xff"}) {
    EXPECT_FALSE(guess_language(text)) << text;
  }
}

TEST(LanguageGuess, GrowsSurerWithMoreText) {
  const float command = guess_language(" Turn off THE light.").value().probability;
  const float sentence = guess_language(" Turn off the light, and tell me what it is.").value().probability;
  EXPECT_LT(command, 0.95F);
  EXPECT_GT(sentence, 0.99F);
}

}  // namespace
}  // namespace hearth::speech
