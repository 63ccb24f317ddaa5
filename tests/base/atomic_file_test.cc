#include "base/atomic_file.h"

#include <gtest/gtest.h>

#include "base/mapping.h"
#include "support/files.h"

namespace hearth {
namespace {

TEST(AtomicFile, ReplacesTheOldFileOnlyOnCommit) {
  const testing::TemporaryFolder folder;
  const auto path = folder.write("out.txt", "old");
  AtomicFile(path).write("abandoned");
  EXPECT_EQ(Mapping::of_file(path).text(), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);

  AtomicFile file(path);
  file.write("new");
  EXPECT_EQ(Mapping::of_file(path).text(), "old");
  file.commit();
  EXPECT_EQ(Mapping::of_file(path).text(), "new");
}

}  // namespace
}  // namespace hearth
