#pragma once

#include <filesystem>
#include <optional>

namespace hearth {

/// The physical cores in this process's affinity mask, or its cgroup's quota if that is lower.
int default_thread_count();

/// The tightest CPU quota, in cores, on this process's cgroup and its ancestors. `root` is "/" outside tests.
std::optional<double> cgroup_cpu_quota(const std::filesystem::path& root);

}  // namespace hearth
