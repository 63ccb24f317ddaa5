#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "base/file_descriptor.h"

namespace hearth::relay {

/// Mono audio at 16 kHz in a temporary file of 16-bit samples, which every whisper-server reads.
class WavFile {
 public:
  WavFile();

  void append(std::span<const float> samples);
  double seconds() const;
  /// For this process only.
  std::string path() const;

 private:
  void write_header() const;

  FileDescriptor file_;
  std::uint32_t bytes_ = 0;
};

}  // namespace hearth::relay
