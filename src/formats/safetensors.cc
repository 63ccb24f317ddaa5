#include "formats/safetensors.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "base/fail.h"
#include "formats/file_kind.h"
#include "formats/json_file.h"
#include "formats/tensor_size.h"

namespace hearth::formats {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr std::string_view kSingleFile = "model.safetensors";
constexpr std::string_view kIndexFile = "model.safetensors.index.json";
// The format's own limit.
constexpr std::uint64_t kLargestHeader = 100'000'000;

bool is_list_of_counts(const json& value) {
  return value.is_array() && std::ranges::all_of(value, &json::is_number_unsigned);
}

Tensor locate_tensor(const fs::path& path, const std::string& name, const json& entry,
                     std::span<const std::byte> data) {
  // I64 is never a weight, but PyTorch saves a counter of that type with each BatchNorm.
  static const std::map<std::string, ElementType> kTypes = {
      {"F32", ElementType::f32}, {"F16", ElementType::f16}, {"BF16", ElementType::bf16}, {"I64", ElementType::i64}};
  const json& dtype = member(entry, "dtype");
  const json& shape = member(entry, "shape");
  const json& offsets = member(entry, "data_offsets");
  if (!dtype.is_string() || !is_list_of_counts(shape) || !is_list_of_counts(offsets) || offsets.size() != 2) {
    fail("{}: damaged: tensor {} lacks a valid dtype, shape or data_offsets", path.string(), name);
  }
  const auto type = kTypes.find(dtype.get<std::string>());
  if (type == kTypes.end() || (is_integer(type->second) && !name.ends_with(".num_batches_tracked"))) {
    fail("{}: tensor {} has type {}; Hearth reads F32, F16 and BF16", path.string(), name, dtype.get<std::string>());
  }

  Tensor tensor{.type = type->second, .shape = shape.get<std::vector<std::int64_t>>()};
  const auto begin = offsets[0].get<std::uint64_t>();
  const auto end = offsets[1].get<std::uint64_t>();
  if (begin > end || tensor_size(tensor.type, tensor.shape) != end - begin) {
    fail("{}: damaged: the shape of tensor {} does not match its bytes", path.string(), name);
  }
  if (end > data.size()) fail("{}: truncated: tensor {} lies past the end of the file", path.string(), name);
  tensor.bytes = data.subspan(begin, end - begin);
  return tensor;
}

// The format allows no gaps or overlaps, which is the only check on the offsets that it offers.
void check_tensors_fill(const fs::path& path, const std::map<std::string, Tensor>& tensors,
                        std::span<const std::byte> data) {
  std::multimap<const std::byte*, std::size_t> sizes;
  for (const auto& [name, tensor] : tensors) sizes.emplace(tensor.bytes.data(), tensor.bytes.size());
  const std::byte* next = data.data();
  for (const auto& [start, size] : sizes) {
    if (start != next) fail("{}: damaged: tensors overlap or leave gaps", path.string());
    next += size;
  }
  if (next != data.data() + data.size()) fail("{}: damaged: bytes follow the last tensor", path.string());
}

std::map<std::string, Tensor> open_file(const fs::path& path) {
  const auto file = std::make_shared<const Mapping>(Mapping::of_file(path));
  reject_foreign_file(path, file->text());
  auto tensors = parse_safetensors(path, file->text());
  for (auto& [name, tensor] : tensors) tensor.file = file;
  return tensors;
}

// The names of the tensors in each shard.
using Shards = std::map<std::string, std::set<std::string>>;

Shards read_index(const fs::path& index_path) {
  const json index = read_json_object(index_path);
  const json& weight_map = member(index, "weight_map");
  if (!weight_map.is_object() || weight_map.empty() || !std::ranges::all_of(weight_map, &json::is_string)) {
    fail("{}: weight_map must give a file name for each tensor", index_path.string());
  }
  Shards shards;
  for (const auto& [name, value] : weight_map.items()) {
    const auto shard = value.get<std::string>();
    if (shard.find('/') != std::string::npos || shard.find('\0') != std::string::npos || shard == "..") {
      fail("{}: shard {} is not a file in the model's folder", index_path.string(), value.dump());
    }
    shards[shard].insert(name);
  }
  return shards;
}

Safetensors open_shards(const fs::path& folder, const Shards& shards) {
  Safetensors result;
  for (const auto& [shard, names] : shards) {
    const fs::path& path = result.files.emplace_back(folder / shard);
    auto tensors = open_file(path);
    for (const std::string& name : names) {
      if (!tensors.contains(name)) fail("{}: lacks tensor {}, which {} puts there", path.string(), name, kIndexFile);
      result.tensors.insert(tensors.extract(name));
    }
  }
  return result;
}

[[noreturn]] void fail_without_weights(const fs::path& folder) {
  for (const char* name : {"pytorch_model.bin", "model.bin", "tf_model.h5"}) {
    if (is_present(folder / name)) reject_foreign_file(folder / name, Mapping::of_file(folder / name).text());
  }
  fail("{}: the folder holds neither {} nor {}", folder.string(), kSingleFile, kIndexFile);
}

}  // namespace

std::map<std::string, Tensor> parse_safetensors(const fs::path& path, std::string_view bytes) {
  if (!starts_like_safetensors(bytes)) fail("{}: not a safetensors file", path.string());

  std::uint64_t header_size = 0;
  std::memcpy(&header_size, bytes.data(), sizeof header_size);
  if (header_size > kLargestHeader) fail("{}: damaged: the header claims {} bytes", path.string(), header_size);
  const std::size_t data_start = sizeof header_size + header_size;
  if (data_start > bytes.size()) fail("{}: truncated: the file ends within its header", path.string());
  const json header = parse_json_object(path, bytes.substr(sizeof header_size, header_size));
  const auto data = std::as_bytes(std::span(bytes)).subspan(data_start);

  std::map<std::string, Tensor> tensors;
  for (const auto& [name, entry] : header.items()) {
    if (name == "__metadata__") continue;
    tensors[name] = locate_tensor(path, name, entry, data);
  }
  check_tensors_fill(path, tensors, data);
  return tensors;
}

Safetensors open_safetensors(const fs::path& path) {
  if (is_folder(path)) {
    if (is_present(path / kSingleFile)) return {open_file(path / kSingleFile), {path / kSingleFile}};
    if (is_present(path / kIndexFile)) return open_shards(path, read_index(path / kIndexFile));
    fail_without_weights(path);
  }
  const fs::path folder = path.parent_path();
  if (is_present(folder / kIndexFile)) {
    const Shards shards = read_index(folder / kIndexFile);
    if (shards.contains(path.filename())) return open_shards(folder, shards);
  }
  return {open_file(path), {path}};
}

}  // namespace hearth::formats
