#pragma once

#include <ggml-backend.h>

#include "graph/backend.h"

namespace hearth::ggml {

graph::DeviceKind kind_of(ggml_backend_dev_t device);

std::unique_ptr<graph::Program> load(ggml_backend_dev_t device, graph::Module module, const ModelOptions& options);

}  // namespace hearth::ggml
