#include "cli/program.h"

int main(int argc, char** argv) { return hearth::cli::run_program(argc, argv); }
