#include "serve/net/multipart.h"

#include <gmock/gmock.h>

namespace hearth::serve {
namespace {

/// Each part as "name|file name|content", or nothing if the body is malformed or unfinished.
std::optional<std::vector<std::string>> parts_of(std::string_view body, std::size_t piece_bytes,
                                                 std::string_view type = "multipart/form-data; Boundary=\"a;b\"") {
  std::vector<std::string> parts;
  const PartStarter start = [&](const std::string& name, const std::string& file) {
    parts.push_back(name + "|" + file + "|");
  };
  const Receiver receive = [&](std::string_view bytes) { parts.back() += bytes; };
  MultipartParser parser(type, start, receive);
  for (std::size_t at = 0; at < body.size(); at += piece_bytes) {
    if (!parser.push(body.substr(at, piece_bytes))) return std::nullopt;
  }
  return parser.is_complete() ? std::optional(parts) : std::nullopt;
}

constexpr std::string_view kForm =
    "preamble\r\n--a;b\r\ncontent-disposition: form-data; name=model\r\n\r\n"
    "\r\n--a;b\r\nContent-Type: audio/wav\r\nContent-Disposition: form-data; filename=\"x;\\\"y\"; "
    "name=\"file\"\r\n\r\n"
    "\r\n--a;\r\n-\r\n--a;b--";

TEST(MultipartTest, GivesTheSamePartsHoweverTheBodyIsCut) {
  for (std::size_t bytes = 1; bytes <= kForm.size(); ++bytes) {
    EXPECT_THAT(parts_of(std::string(kForm) + "\r\nepilogue", bytes),
                testing::Optional(testing::ElementsAre("model||", "file|x;\"y|\r\n--a;\r\n-")));
  }
}

TEST(MultipartTest, RefusesABodyThatEndsEarly) {
  for (std::size_t size = 0; size < kForm.size(); ++size) EXPECT_FALSE(parts_of(kForm.substr(0, size), 7)) << size;
}

TEST(MultipartTest, RefusesAPartWithoutANameAndAFormWithoutABoundary) {
  EXPECT_FALSE(parts_of("--a;b\r\nContent-Type: text/plain\r\n\r\nx\r\n--a;b--", 100));
  EXPECT_FALSE(parts_of(kForm, 100, "multipart/form-data"));
}

}  // namespace
}  // namespace hearth::serve
