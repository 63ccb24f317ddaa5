#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace hearth {

/// The physical cores in this process's affinity mask, or its cgroup's quota if that is lower.
int default_thread_count();

/// The tightest CPU quota, in cores, on this process's cgroup and its ancestors. `root` is "/" outside tests.
std::optional<double> cgroup_cpu_quota(const std::filesystem::path& root);

std::optional<double> cgroup_memory_limit(const std::filesystem::path& root);

/// Bytes: the machine's, or less where a cgroup says so.
std::uint64_t usable_memory();
std::uint64_t resident_memory();

/// The files that a shell pattern names.
std::vector<std::filesystem::path> matching_paths(const std::string& pattern);

std::string host_name();
std::string architecture();
std::string operating_system();
std::string processor_name();

}  // namespace hearth
