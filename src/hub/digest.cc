#include "hub/digest.h"

#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <memory>
#include <string>

#include "base/caller.h"
#include "base/fail.h"
#include "base/mapping.h"
#include "base/text.h"

namespace hearth::hub {
namespace {

constexpr std::size_t kSha1Digits = 40;
constexpr std::size_t kSha256Digits = 64;

}  // namespace

bool is_digest(std::string_view text) { return is_hex(text, kSha1Digits) || is_hex(text, kSha256Digits); }

bool has_digest(const std::filesystem::path& path, std::string_view digest) {
  if (!std::filesystem::is_regular_file(path)) return false;
  const Mapping file = Mapping::of_file(path);
  const bool git_blob = digest.size() == kSha1Digits;
  const auto check = [&](int result) {
    if (result != 1) fail("{}: OpenSSL cannot compute its digest", path.string());
  };

  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  check(EVP_DigestInit(context.get(), git_blob ? EVP_sha1() : EVP_sha256()));
  if (git_blob) {
    const std::string header = std::format("blob {}", file.size());
    check(EVP_DigestUpdate(context.get(), header.c_str(), header.size() + 1));  // With its NUL.
  }
  // Piece by piece, so that gigabytes of weights never count as this process's memory.
  constexpr std::size_t kPiece = 8 << 20;
  for (std::size_t offset = 0; offset < file.size(); offset += kPiece) {
    const auto piece = file.bytes().subspan(offset, std::min(kPiece, file.size() - offset));
    check(EVP_DigestUpdate(context.get(), piece.data(), piece.size()));
    release_file_pages(piece);
    Caller::check();
  }
  std::array<unsigned char, EVP_MAX_MD_SIZE> bytes{};
  unsigned size = 0;
  check(EVP_DigestFinal(context.get(), bytes.data(), &size));

  std::string actual;
  for (const unsigned char byte : std::span(bytes).first(size)) actual += std::format("{:02x}", byte);
  return actual == digest;
}

}  // namespace hearth::hub
