#pragma once

#include "api/check/full_check.h"

namespace hearth::cli {

/// Runs `bench --check`, and prints its report. Any failure ends it with a CLI::RuntimeError.
void report_check(const api::CheckSettings& settings, bool as_json);

}  // namespace hearth::cli
