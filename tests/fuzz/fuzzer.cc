// PARSER=NAME hearth_fuzz CORPUS...

#include <cstdint>

#include "base/environment.h"
#include "fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::string name = hearth::environment_variable("PARSER").value();
  hearth::fuzz::feed_parser(name, {reinterpret_cast<const char*>(data), size});
  return 0;
}
