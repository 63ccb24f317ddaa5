#pragma once

namespace hearth::cli {

/// Gives the exit status. It is apart from main() so that CLI11's headers are compiled only once.
int run_program(int argc, char** argv);

}  // namespace hearth::cli
