#include "formats/language/gguf.h"

#include <bit>
#include <cstring>

#include "base/arithmetic.h"
#include "base/fail.h"
#include "formats/file_kind.h"
#include "formats/json_file.h"
#include "formats/language/checkpoint.h"
#include "formats/language/gguf_names.h"
#include "formats/tensor_size.h"

namespace hearth::formats {
namespace {

using nlohmann::json;

// Two of the types of a value.
constexpr std::uint32_t kText = 8;
constexpr std::uint32_t kList = 9;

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

  /// The tokenizer's lists are nearly all of a header.
  void skip_list() {
    const auto item_type = number<std::uint32_t>();
    for (std::uint64_t left = count(); left > 0; --left) {
      item_type == kText ? void(take(number<std::uint64_t>())) : void(value(item_type, true));
    }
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
      case kText:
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
    if (type != kList || in_list) fail("{}: damaged: its header has a value of type {}", path_, type);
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

const std::map<std::uint32_t, ElementType>& types_by_number() {
  using enum ElementType;
  static const std::map<std::uint32_t, ElementType> kTypes = {
      {0, f32},      {1, f16},    {2, q4_0},    {3, q4_1},   {6, q5_0},   {7, q5_1},     {8, q8_0},
      {10, q2_k},    {11, q3_k},  {12, q4_k},   {13, q5_k},  {14, q6_k},  {16, iq2_xxs}, {17, iq2_xs},
      {18, iq3_xxs}, {19, iq1_s}, {20, iq4_nl}, {21, iq3_s}, {22, iq2_s}, {23, iq4_xs},  {29, iq1_m},
      {30, bf16},    {34, tq1_0}, {35, tq2_0},  {39, mxfp4}, {40, nvfp4}, {41, q1_0}};
  return kTypes;
}

Tensor read_tensor_entry(Header& header, const std::string& file, const std::string& name) {
  const auto rank = header.number<std::uint32_t>();
  if (rank < 1 || rank > 4) fail("{}: damaged: tensor {} has {} dimensions", file, name, rank);
  Tensor tensor{.shape = std::vector<std::int64_t>(rank)};
  for (auto size = tensor.shape.rbegin(); size != tensor.shape.rend(); ++size) *size = header.number<std::int64_t>();
  const auto type = header.number<std::uint32_t>();
  if (!types_by_number().contains(type))
    fail<UnsupportedModel>("{}: tensor {} has ggml type {}, which is withdrawn, or newer than this Hearth", file, name,
                           type);
  tensor.type = types_by_number().at(type);
  if (!tensor_size(tensor.type, tensor.shape) || tensor.shape.back() % block_values(tensor.type) != 0) {
    fail("{}: damaged: the shape of tensor {} does not fit its type", file, name);
  }
  return tensor;
}

}  // namespace

Gguf parse_gguf(const std::filesystem::path& path, const std::shared_ptr<const Mapping>& file, GgufKeys keys) {
  Header header(path, file->text());
  header.number<std::uint32_t>();
  if (const auto version = header.number<std::uint32_t>(); version != 2 && version != 3) {
    fail("{}: is GGUF version {}, and Hearth reads 2 and 3", path.string(), version);
  }
  const std::uint64_t tensors = header.count();
  Gguf gguf;
  for (std::uint64_t left = header.count(); left > 0; --left) {
    const std::string key = header.text();
    const auto type = header.number<std::uint32_t>();
    if (keys == GgufKeys::without_vocabulary && type == kList && key.starts_with("tokenizer.")) {
      header.skip_list();
    } else {
      gguf.metadata[key] = header.value(type);
    }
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
  gguf.files = {path};
  return gguf;
}

Gguf open_gguf(const std::filesystem::path& path, GgufKeys keys) {
  const auto open = [keys](const std::filesystem::path& part) {
    const auto file = std::make_shared<const Mapping>(Mapping::of_file(part));
    if (!starts_like_gguf(file->text())) fail("{}: is not a GGUF file", part.string());
    return parse_gguf(part, file, keys);
  };
  Gguf whole = open(path);
  const int count = value_or(whole.metadata, "split.count", 1);
  if (count <= 1) return whole;
  const std::vector<std::string> parts = gguf_parts(path);
  if (std::ssize(parts) != count)
    fail("{}: is one of {} parts, and its name must end as in -00001-of-{:05}.gguf", path.string(), count, count);
  if (path != parts.front()) whole = open(parts.front());
  for (int index = 1; index < count; ++index) {
    Gguf part = open(parts[index]);
    if (value_or(part.metadata, "split.no", -1) != index)
      fail("{}: is not part {} of its model", parts[index], index + 1);
    whole.tensors.merge(part.tensors);
    whole.files.emplace_back(parts[index]);
  }
  const int expected = value_or(whole.metadata, "split.tensors.count", 0);
  if (std::ssize(whole.tensors) != expected)
    fail("{}: its parts hold {} tensors, and should hold {}", path.string(), whole.tensors.size(), expected);
  return whole;
}

}  // namespace hearth::formats
