#include <gtest/gtest.h>

#include "base/mapping.h"
#include "fuzz/targets.h"

namespace hearth::fuzz {
namespace {

// Each file in findings/PARSER/ once broke that parser.
TEST(Findings, AreTakenOrRefusedWithAnError) {
  int count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(HEARTH_SOURCE_DIR "/tests/fuzz/findings")) {
    if (entry.is_directory()) continue;
    EXPECT_NO_THROW(feed_parser(entry.path().parent_path().filename(), Mapping::of_file(entry).text())) << entry;
    ++count;
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace hearth::fuzz
