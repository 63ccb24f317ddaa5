#pragma once

#include "cli/transcribe_flags.h"

namespace hearth::cli {

/// `hearth transcribe --live -`: raw PCM from standard input, and text to standard output as soon as it is sure.
void transcribe_live(const TranscribeFlags& flags);

}  // namespace hearth::cli
