#include "base/ggml_blocks.h"

#include <dlfcn.h>

#include "base/fail.h"

namespace hearth {

GgmlDecoder ggml_decoder(const char* type) {
  void* library = ::dlopen("libggml-base.so.0", RTLD_NOW | RTLD_LOCAL);
  void* decoder = library != nullptr ? ::dlsym(library, std::format("dequantize_row_{}", type).c_str()) : nullptr;
  if (decoder == nullptr)
    fail("weights of type {} need ggml's library, which './run devices' installs in a checkout: {}", type, ::dlerror());
  return reinterpret_cast<GgmlDecoder>(decoder);
}

}  // namespace hearth
