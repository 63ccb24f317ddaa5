#pragma once

#include "api/check/checker.h"

// Which GPUs "auto" may take.

namespace hearth::api {

/// Nothing if the GPU passes the speech workloads with these options. The check runs once for each device, driver and
/// version of Hearth, and its verdict is kept in the cache of derived data.
std::optional<std::string> reason_to_distrust(const Device& gpu, const ModelOptions& options);

/// Replaces the kept verdict with that of a fuller check. The results are of all the speech workloads, with one set of
/// options.
void remember_verdict(const Device& gpu, std::span<const CheckResult> results);

/// For a GPU that has failed at work. It lasts as long as the process, since a restart often brings a GPU back.
void distrust(const std::string& gpu, const std::string& reason);

}  // namespace hearth::api
