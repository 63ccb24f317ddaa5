#include "base/cpu_topology.h"

#include <gtest/gtest.h>

#include <format>

#include "support/cpus.h"
#include "support/files.h"

namespace hearth {
namespace {

TEST(CpuTopology, FindsTheCoresAndClustersOfAHybridProcessor) {
  // Two fast cores with two threads each, and two clusters of two efficient cores.
  const testing::TemporaryFolder root;
  for (int cpu = 0; cpu < 8; ++cpu) {
    const std::string folder = std::format("sys/devices/system/cpu/cpu{}/", cpu);
    const std::string pair = std::format("{}-{}\n", cpu / 2 * 2, cpu / 2 * 2 + 1);
    root.write(folder + "topology/thread_siblings_list", cpu < 4 ? pair : std::format("{}\n", cpu));
    root.write(folder + "cache/index2/shared_cpu_list", pair);
    root.write(folder + "cache/index3/shared_cpu_list", "0-7\n");
  }
  const CpuTopology all(testing::first_cpus(8), root.path());
  EXPECT_EQ(all.cpus(), 8);
  EXPECT_EQ(all.cores(), 6);
  std::vector<int> clusters(8);
  for (int cpu = 0; cpu < 8; ++cpu) clusters[cpu] = all.cluster_of(cpu);
  EXPECT_EQ(clusters, (std::vector{0, 0, 0, 0, 1, 1, 2, 2}));
  EXPECT_EQ(CpuTopology(testing::first_cpus(3), root.path()).cores(), 2);
}

TEST(CpuTopology, TakesEachCpuForACoreWhereTheSystemDoesNotTell) {
  const CpuTopology unknown(testing::first_cpus(3), "/nonexistent");
  EXPECT_EQ(unknown.cores(), 3);
  EXPECT_EQ(unknown.cluster_of(2), unknown.cluster_of(0));
}

}  // namespace
}  // namespace hearth
