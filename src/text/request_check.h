#pragma once

#include "text/engine.h"

namespace hearth::text {

/// Throws an OptionError that names what is wrong.
void check_request(const Request& request, const Model& model);

}  // namespace hearth::text
