#pragma once

#include "text/schema/partial_json.h"

namespace hearth::text::schema {

/// Whether a bounded search proves that the key or the scalar which is being written cannot be finished.
///
/// The validator judges each keyword by itself, so it misses what only several rule out together. With "uniqueItems"
/// and an "enum" of "light" and "lock", it lets `["light", "li` pass. The search tries the characters of `alphabet`.
bool is_dead_end(const Schema& root, const PartialJson& json, std::u32string_view alphabet);

}  // namespace hearth::text::schema
