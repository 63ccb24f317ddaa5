#pragma once

#include <CLI/CLI.hpp>
#include <string>

#include "hearth/model_options.h"
#include "hearth/reply.h"
#include "speech/recognizer.h"

namespace hearth::cli {

struct ModelFlags {
  std::string name = "small";
  ModelOptions options;

  /// The options, set to print warnings and, unless `quiet`, the progress of a download.
  ModelOptions reporting(bool quiet) const;
  /// Unless `quiet`, it also says which device "auto" was.
  std::unique_ptr<speech::Recognizer> load_recognizer(bool quiet) const;
};

void add_model_flags(CLI::App& command, ModelFlags& flags);
/// The flags of add_model_flags() without --model.
void add_device_flags(CLI::App& command, ModelOptions& options);
/// The flags that only language models have.
void add_context_flags(CLI::App& command, ModelOptions& options);
void add_image_detail_flag(CLI::App& command, ImageDetail& detail);

CLI::Option* add_precision_flag(CLI::App& command, const char* name, const std::function<void(Precision)>& set,
                                const char* help);

}  // namespace hearth::cli
