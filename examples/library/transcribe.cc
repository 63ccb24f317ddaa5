#include <iostream>

#include "hearth/speech_model.h"

int main(int argc, char** argv) try {
  if (argc != 3) throw hearth::OptionError("usage: transcribe MODEL FILE");
  std::cout << hearth::SpeechModel::load(argv[1]).transcribe_file(argv[2]).text << '\n';
} catch (const hearth::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
