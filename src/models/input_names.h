#pragma once

namespace hearth::models {

// The names of the inputs that several models have. Each model's header says which of them its graphs take.

/// A row of numbers for each frame of audio or patch of an image.
constexpr const char* kFeatures = "features";
constexpr const char* kTokens = "tokens";
/// Optional: each row's position, if it is not the row's place in its sequence.
constexpr const char* kPositions = "positions";
/// The rows, counted over the whole batch, whose logits are wanted.
constexpr const char* kSelectedRows = "selected_rows";
/// Optional: rows, counted over the whole batch, that take the values of kReplacements instead of their own.
constexpr const char* kReplacedRows = "replaced_rows";
constexpr const char* kReplacements = "replacements";

}  // namespace hearth::models
