#pragma once

#include <cstddef>

// docs/commands.md states these.

namespace hearth::commands {

/// In one list, and in one home with its aliases.
constexpr std::size_t kMaxNames = 50'000;
constexpr std::size_t kMaxNameBytes = 255;

constexpr std::size_t kMaxFileBytes = 4 << 20;
/// Values in one file, once YAML's aliases are expanded.
constexpr std::size_t kMaxFileEntries = 500'000;
constexpr std::size_t kMaxTemplates = 20'000;
constexpr std::size_t kMaxTemplateBytes = 16'384;
/// Of brackets in a template, of rules within rules, and of a file's own structure.
constexpr int kMaxNesting = 32;
constexpr int kMaxPermutedParts = 8;
constexpr int kMaxRangeNumbers = 20'001;
/// In all of a language's different ranges.
constexpr int kMaxNumbers = 100'000;
/// Arcs in a language's graph, and places in it once every use of a rule is counted by itself.
constexpr std::size_t kMaxArcs = 4'000'000;
constexpr double kMaxExpandedSize = 2e7;

}  // namespace hearth::commands
