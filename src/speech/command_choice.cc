#include "speech/command_choice.h"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "formats/valid_utf8.h"
#include "speech/respelling.h"

namespace hearth::speech {

CommandChoice choose_command(const GuidedSearch& search) {
  CommandChoice choice{search.free_text()};
  const Guide& guide = search.guide();
  if (!guide.grammar) return choice;
  choice.verdict.match = Match::free_text;
  if (getenv("DUMP")) {
    auto all = search.sentences();
    all.resize(std::min<std::size_t>(all.size(), 12));
    all.insert(all.begin(), choice.hypothesis);
    nlohmann::json rows;
    for (const auto& each : all) {
      const auto symbols = commands::fold(each.text);
      const auto parses = commands::parse(*guide.grammar.network, symbols);
      nlohmann::json meanings = nlohmann::json::array();
      for (const auto& parse : parses)
        meanings.push_back({parse.meaning.intent, parse.meaning.slots, parse.wildcard_symbols});
      rows.push_back({{"text", formats::valid_utf8(each.text)},
                      {"lp", each.logprob},
                      {"n", symbols.size()},
                      {"meanings", meanings},
                      {"reward", guide.names ? guide.names->reward_of(symbols) : 0},
                      {"written", parses.empty() ? "" : formats::valid_utf8(written_command(each.text, parses[0]))}});
    }
    std::ofstream(getenv("DUMP"), std::ios::app) << rows.dump() << '\n';
  }
  return choice;
}

}  // namespace hearth::speech
