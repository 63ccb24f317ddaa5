#include <gmock/gmock.h>

#include "backends/cpu/cpu_backend.h"
#include "base/derived_cache.h"
#include "support/files.h"
#include "support/weights.h"

namespace hearth::cpu {
namespace {

namespace fs = std::filesystem;

class PackedCacheTest : public ::testing::Test {
 protected:
  PackedCacheTest() { ::setenv("HEARTH_CACHE", folder_.path().c_str(), 1); }

  /// Whether loading had to read the checkpoint. Either way the weights must be right.
  bool load_packs() {
    bool read = false;
    const auto fill = [&](int row, std::span<float> values) {
      read = true;
      std::ranges::fill(values, row);
    };
    graph::Graph graph;
    graph.add_output(graph.add(graph::Embed{std::make_shared<graph::Weight>("table", 100, 64, fill)},
                               {graph.add(graph::index_input("tokens"))}));
    const auto warn = [this](const std::string& warning) { warnings_.push_back(warning); };
    const auto program = load({{graph}, {source_}}, {.threads = 1, .on_warning = warn});
    const graph::Sequence sequence{nullptr, 1};
    EXPECT_NEAR(program->create_runner(0)->run({{&sequence, 1}, {{"tokens", std::vector{9}}}})[0].row(0)[0], 9, 0.2);
    return read;
  }

  fs::path packed_file() const {
    for (const fs::path& path : fs::directory_iterator(folder_.path() / "packed")) {
      if (path.extension() == ".weights") return path;
    }
    return {};
  }

  testing::TemporaryFolder folder_;
  fs::path source_ = folder_.write("model.bin", "weights");
  std::vector<std::string> warnings_;
};

TEST_F(PackedCacheTest, SparesTheSecondLoad) {
  EXPECT_TRUE(load_packs());
  EXPECT_FALSE(load_packs());
  EXPECT_THAT(warnings_, ::testing::IsEmpty());
}

TEST_F(PackedCacheTest, IsRebuiltWhenStaleCutOrDamaged) {
  const std::vector<std::function<void()>> faults = {
      [&] { fs::last_write_time(source_, fs::last_write_time(source_) - std::chrono::hours(1)); },
      [&] { fs::resize_file(packed_file(), 1000); },
      [&] { std::fstream(packed_file()).seekp(37).put('!'); },
  };
  load_packs();
  for (const auto& fault : faults) {
    fault();
    EXPECT_TRUE(load_packs());
    EXPECT_FALSE(load_packs());
  }
}

TEST_F(PackedCacheTest, WarnsAndCarriesOnWhereItCannotBeWritten) {
  folder_.write("packed", "a file in the folder's place");
  EXPECT_TRUE(load_packs());
  EXPECT_THAT(warnings_, ::testing::ElementsAre(::testing::HasSubstr("cannot cache the packed weights")));
}

TEST_F(PackedCacheTest, IsPrunedOnceItsModelIsGone) {
  load_packs();
  prune_derived_cache();
  EXPECT_FALSE(packed_file().empty());
  fs::remove(source_);
  prune_derived_cache();
  EXPECT_TRUE(fs::is_empty(folder_.path() / "packed"));
}

}  // namespace
}  // namespace hearth::cpu
