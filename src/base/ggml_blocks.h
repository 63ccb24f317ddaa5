#pragma once

#include <cstddef>
#include <cstdint>

namespace hearth {

using GgmlDecoder = void (*)(const std::byte* blocks, float* values, std::int64_t count);

/// ggml's own decoder for one of its types, such as "iq3_xxs". Many types are defined by codebooks that only ggml has.
/// Its library is loaded on first use, since loading it replaces the process's terminate handler.
GgmlDecoder ggml_decoder(const char* type);

}  // namespace hearth
