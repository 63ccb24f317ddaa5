#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hub/model_name.h"

namespace hearth::relay {

/// Opens the name of each build of llama-server, which is also its name as a device.
constexpr std::string_view kLlamaPrefix = "llamacpp:";

/// One file of a release, which holds a server.
struct Asset {
  std::string platform;
  std::string name;
  /// Empty where none is pinned.
  std::string sha256;
  /// The hardware that it is for is present if a file matches this pattern, and has a line that starts so.
  std::string needs_file;
  std::string needs_line;
};

/// A vendor's libraries, which a published build needs and does not bring.
struct Runtime {
  /// For messages.
  std::string name;
  /// The file that shows where they are.
  std::string library;
  /// An environment variable that names the folder above theirs. It may be empty.
  std::string root_variable;
  /// Shell patterns for the folders that the vendor installs them in.
  std::vector<std::string> folders;
};

/// A build of whisper-server or llama-server that someone else publishes.
struct Backend {
  std::string name;
  /// "cpu", "gpu" or "npu".
  std::string kind;
  /// Of the host of releases, which speaks GitHub's.
  std::string api;
  std::string repository;
  std::string release;
  /// Its device holds one model at a time.
  bool exclusive = false;
  bool needs_encoder_cache = false;
  std::vector<std::string> arguments;
  std::vector<Asset> assets;
  std::optional<Runtime> runtime;

  bool is_llama() const { return name.starts_with(kLlamaPrefix); }
  const char* program() const { return is_llama() ? "llama-server" : "whisper-server"; }
  /// The one for this machine. With none, it is an OptionError that says why.
  const Asset& asset() const;
};

/// What whisper-server reads in place of a model's safetensors.
struct GgmlModel {
  hub::ModelId checkpoint;
  std::optional<hub::ModelId> encoder_cache;
};

struct Catalog {
  /// backends.json, with the operator's file merged over it if the path is not empty.
  static Catalog read(const std::filesystem::path& overrides);

  /// By the id of the model or of its ggml file. Any other file on the hub stands for itself.
  std::optional<GgmlModel> model(const hub::ModelId& id) const;

  std::map<std::string, Backend> backends;
  std::map<std::string, GgmlModel> models;
};

}  // namespace hearth::relay
