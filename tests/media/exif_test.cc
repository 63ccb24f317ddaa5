#include "media/image/exif.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace hearth::media {
namespace {

/// EXIF data from the numbers that follow its byte order, each with its size in bytes.
std::string exif_of(std::string order, const std::vector<std::pair<unsigned, int>>& numbers) {
  const bool is_big_endian = order == "MM";
  for (const auto& [value, size] : numbers) {
    for (int byte = 0; byte < size; ++byte)
      order += static_cast<char>(value >> 8 * (is_big_endian ? size - 1 - byte : byte));
  }
  return order;
}

/// An entry for the width, and then one for the orientation.
std::string exif_with(const std::string& order, unsigned type, unsigned count, unsigned value) {
  return exif_of(order, {{42, 2}, {8, 4}, {2, 2}, {0x100, 2}, {4, 2}, {1, 4}, {7, 4}}) +
         exif_of(order, {{0x112, 2}, {type, 2}, {count, 4}, {value, type == 3 ? 2 : 4}}).substr(2);
}

TEST(Exif, ReadsBothByteOrdersAndBothSizesOfNumber) {
  for (const std::string order : {"II", "MM"}) {
    EXPECT_EQ(exif_orientation(exif_with(order, 3, 1, 6)), 6);
    EXPECT_EQ(exif_orientation(std::string(kExifTag) + exif_with(order, 4, 1, 8)), 8);
  }
}

TEST(Exif, WhatCannotBeReadIsUpright) {
  for (const std::string& exif :
       {exif_with("II", 3, 1, 9), exif_with("II", 3, 2, 6), exif_with("II", 2, 1, 6), exif_with("XX", 3, 1, 6),
        exif_of("MM", {{42, 2}, {0xFFFFFFFF, 4}}), exif_of("MM", {{42, 2}, {8, 4}, {0xFFFF, 2}})}) {
    EXPECT_EQ(exif_orientation(exif), 1);
  }
  const std::string whole = exif_with("II", 3, 1, 6);
  for (std::size_t size = 0; size < whole.size(); ++size) EXPECT_EQ(exif_orientation(whole.substr(0, size)), 1);
}

}  // namespace
}  // namespace hearth::media
