#include "serve/wyoming/mdns_message.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace hearth::serve {
namespace {

using namespace std::string_literals;

const MdnsService kService{"hearth-box", 10300, 0x010200C0};

/// With the id "ID", for the pointer records of _SERVICE._tcp.local.
std::string query(const std::string& service) {
  return "ID\0\0\0\1\0\0\0\0\0\0"s + static_cast<char>(service.size()) + service + "\4_tcp\5local\0\0\x0C\0\1"s;
}

TEST(MdnsAnswer, IsOnlyForWyomingInAnyCase) {
  EXPECT_EQ(mdns_answer(kService, query("_Wyoming"), false), mdns_announcement(kService, kMdnsLifetimeSeconds));
  EXPECT_FALSE(mdns_answer(kService, query("_http"), false));
}

TEST(MdnsAnswer, IsNeverGivenToAnAnswer) { EXPECT_FALSE(mdns_answer(kService, mdns_announcement(kService, 1), false)); }

TEST(MdnsAnswer, EchoesAOneShotQuery) {
  const std::string question = query("_wyoming");
  const std::string answer = mdns_answer(kService, question, true).value_or("");
  EXPECT_TRUE(answer.starts_with("ID"));
  EXPECT_EQ(answer.find(question.substr(12)), 12);
}

TEST(MdnsAnswer, IsNotGivenToAQueryThatIsCutShortOrLoops) {
  const std::string question = query("_wyoming");
  for (std::size_t size = 0; size < question.size(); ++size) {
    EXPECT_FALSE(mdns_answer(kService, question.substr(0, size), true)) << size;
  }
  EXPECT_FALSE(mdns_answer(kService, question.substr(0, 12) + "\xC0\x0C\0\x0C\0\1"s, true));
}

RC_GTEST_PROP(MdnsAnswer, IsNotGivenToNoise, (const std::string& noise)) {
  RC_ASSERT(!mdns_answer(kService, query("").substr(0, 12) + noise, true));
}

}  // namespace
}  // namespace hearth::serve
