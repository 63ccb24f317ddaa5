// For LD_PRELOAD: once the file $FAILING_GGML says "abort" or "throw", ggml fails in that way whenever it computes.

#include <dlfcn.h>

#include <cstdlib>
#include <fstream>
#include <string>
#include <system_error>

namespace {

/// ggml is loaded with RTLD_LOCAL, so RTLD_NEXT would not find it.
template <typename Function>
Function* in_ggml(const char* name) {
  return reinterpret_cast<Function*>(::dlsym(::dlopen("libggml-base.so.0", RTLD_NOW | RTLD_NOLOAD), name));
}

}  // namespace

extern "C" int ggml_backend_graph_compute(void* backend, void* graph) {
  std::string fault;
  if (const char* path = std::getenv("FAILING_GGML")) std::ifstream(path) >> fault;
  if (fault == "abort") in_ggml<void(const char*, int, const char*, ...)>("ggml_abort")("ggml.c", 1, "device lost");
  // As Vulkan's C++ bindings do.
  if (fault == "throw") throw std::system_error(std::make_error_code(std::errc::no_such_device), "device lost");
  return in_ggml<int(void*, void*)>("ggml_backend_graph_compute")(backend, graph);
}
