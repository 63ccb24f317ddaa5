#include "formats/language/gguf.h"

#include <bit>
#include <cstring>

#include "base/arithmetic.h"
#include "base/fail.h"
#include "formats/json_file.h"
#include "formats/tensor_size.h"

namespace hearth::formats {
namespace {

using nlohmann::json;

/// Reads the header from front to back, and never past the file's end.
class Header {
 public:
  Header(std::string path, std::string_view bytes) : path_(std::move(path)), bytes_(bytes) {}

  std::size_t offset() const { return offset_; }

  template <typename Number>
  Number number() {
    Number result;
    take(sizeof result).copy(reinterpret_cast<char*>(&result), sizeof result);
    return result;
  }

  std::string text() { return std::string(take(number<std::uint64_t>())); }

  /// Of things that follow. Parsed, each takes many times its bytes.
  std::uint64_t count() {
    constexpr std::uint64_t kMaxInAll = 1 << 23;
    const auto count = number<std::uint64_t>();
    if (count > kMaxInAll - counted_) fail("{}: damaged: its header claims a list of {}", path_, count);
    counted_ += count;
    return count;
  }

  json value(std::uint32_t type, bool in_list = false) {
    switch (type) {
      case 0:
        return number<std::uint8_t>();
      case 1:
        return number<std::int8_t>();
      case 2:
        return number<std::uint16_t>();
      case 3:
        return number<std::int16_t>();
      case 4:
        return number<std::uint32_t>();
      case 5:
        return number<std::int32_t>();
      case 6:
        return number<float>();
      case 7:
        return number<std::uint8_t>() != 0;
      case 8:
        return text();
      case 10:
        return number<std::uint64_t>();
      case 11:
        return number<std::int64_t>();
      case 12:
        return number<double>();
      default:
        break;
    }
    if (type != 9 || in_list) fail("{}: damaged: its header has a value of type {}", path_, type);
    const auto item_type = number<std::uint32_t>();
    json list = json::array();
    for (std::uint64_t left = count(); left > 0; --left) list.push_back(value(item_type, true));
    return list;
  }

 private:
  std::string_view take(std::uint64_t size) {
    if (size > bytes_.size() - offset_) fail("{}: truncated: the file ends within its header", path_);
    return bytes_.substr(std::exchange(offset_, offset_ + size), size);
  }

  std::string path_;
  std::string_view bytes_;
  std::size_t offset_ = 0;
  std::uint64_t counted_ = 0;
};

Tensor read_tensor_entry(Header& header, const std::string& file, const std::string& name) {
  using enum ElementType;
  static const std::map<std::uint32_t, ElementType> kTypes = {{0, f32},   {1, f16},   {2, q4_0}, {3, q4_1},
                                                              {6, q5_0},  {7, q5_1},  {8, q8_0}, {12, q4_k},
                                                              {13, q5_k}, {14, q6_k}, {30, bf16}};
  const auto rank = header.number<std::uint32_t>();
  if (rank < 1 || rank > 4) fail("{}: damaged: tensor {} has {} dimensions", file, name, rank);
  Tensor tensor{.shape = std::vector<std::int64_t>(rank)};
  for (auto size = tensor.shape.rbegin(); size != tensor.shape.rend(); ++size) *size = header.number<std::int64_t>();
  const auto type = header.number<std::uint32_t>();
  if (!kTypes.contains(type)) {
    fail(
        "{}: tensor {} has ggml type {}; Hearth reads F32, F16, BF16, Q8_0, Q4_0, Q4_1, Q5_0, Q5_1, Q4_K, Q5_K and "
        "Q6_K",
        file, name, type);
  }
  tensor.type = kTypes.at(type);
  if (!tensor_size(tensor.type, tensor.shape) || tensor.shape.back() % block_values(tensor.type) != 0) {
    fail("{}: damaged: the shape of tensor {} does not fit its type", file, name);
  }
  return tensor;
}

}  // namespace

Gguf parse_gguf(const std::filesystem::path& path, const std::shared_ptr<const Mapping>& file) {
  Header header(path, file->text());
  header.number<std::uint32_t>();
  if (const auto version = header.number<std::uint32_t>(); version != 2 && version != 3) {
    fail("{}: is GGUF version {}, and Hearth reads 2 and 3", path.string(), version);
  }
  const std::uint64_t tensors = header.count();
  Gguf gguf;
  for (std::uint64_t left = header.count(); left > 0; --left) {
    const std::string key = header.text();
    gguf.metadata[key] = header.value(header.number<std::uint32_t>());
  }
  std::map<std::string, std::uint64_t> offsets;
  for (std::uint64_t left = tensors; left > 0; --left) {
    const std::string name = header.text();
    gguf.tensors[name] = read_tensor_entry(header, path, name);
    offsets[name] = header.number<std::uint64_t>();
  }

  const json given = value_or(gguf.metadata, "general.alignment", json(32U));
  const std::size_t alignment = given.is_number_integer() ? given.get<std::size_t>() : 0;
  if (!std::has_single_bit(alignment)) fail("{}: damaged: its alignment is not a power of two", path.string());
  const auto data = file->bytes().subspan(std::min(file->size(), round_up(header.offset(), alignment)));
  for (auto& [name, tensor] : gguf.tensors) {
    const std::size_t size = *tensor_size(tensor.type, tensor.shape);
    if (offsets[name] > data.size() || size > data.size() - offsets[name]) {
      fail("{}: truncated: tensor {} lies past the end of the file", path.string(), name);
    }
    tensor.bytes = data.subspan(offsets[name], size);
    tensor.file = file;
  }
  return gguf;
}

}  // namespace hearth::formats
