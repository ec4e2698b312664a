// Random graphs of all that a chain can do give the bits of their kernels, with
// each instruction set.

#include <cstdint>
#include <random>
#include <vector>

#include "gtest/gtest.h"
#include "hwy/targets.h"
#include "tests/support/random_chain.h"

namespace opforge {
namespace {

TEST(ChainsTest, GiveTheBitsOfTheKernels) {
  const int64_t supported = hwy::SupportedTargets();
  for (int seed = 0; seed < 150; ++seed) {
    const RandomChain chain{std::mt19937(seed)};
    const std::vector<uint32_t> expected = chain.Run(/*fuse=*/false);
    for (const int64_t left_out : {int64_t{0}, int64_t{HWY_AVX2 - 1}}) {
      hwy::SetSupportedTargetsForTest(supported & ~left_out);
      EXPECT_EQ(chain.Run(/*fuse=*/true), expected)
          << "seed " << seed << " without targets " << left_out;
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

}  // namespace
}  // namespace opforge
