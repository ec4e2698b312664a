// The cases of docs/semantics.md, with answers worked out by hand.

#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <numeric>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "graph/tensors/half.h"
#include "gtest/gtest.h"
#include "tests/op_impl/indexing_cases.h"
#include "tests/support/tensors.h"

namespace opforge::indexing {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<Tensor> ResultOf(const Call& call) {
  const Outputs outputs = ExpectTunedEqualsReference(call);
  EXPECT_TRUE(outputs.ok()) << outputs.status();
  return outputs.value_or(std::vector<Tensor>(call.num_outputs));
}

std::string ErrorOf(const Call& call) {
  return std::string(ExpectTunedEqualsReference(call).status().message());
}

Tensor List(const std::vector<int64_t>& values) {
  return Int64s({std::ssize(values)}, values);
}

// Applies every update to a single element.
template <typename T>
T Reduced(DataType dtype, const char* reduction, T first,
          const std::vector<T>& updates) {
  const int64_t count = std::ssize(updates);
  return *ResultOf({kOnnxDomain,
                    "ScatterND",
                    {MakeTensor<T>(dtype, {1}, {first}),
                     Int64s({count, 1}, std::vector<int64_t>(count)),
                     MakeTensor(dtype, {count}, updates)},
                    {{"reduction", reduction}}})[0]
              .template data<T>();
}

Call GatherRagged(std::vector<Tensor> inputs, int num_outputs,
                  std::vector<AttrLiteral> attrs = {}) {
  return {kGeDomain, "RaggedGather", std::move(inputs), std::move(attrs),
          num_outputs};
}

TEST(IndexErrorTest, NamesTheLowestBadTuple) {
  std::vector<int64_t> tuples(2 * 100'000);
  tuples[2 * 99'999] = 9;
  tuples[2 * 60'002 + 1] = 3;
  const Tensor data = Int64s({2, 3}, {0, 1, 2, 3, 4, 5});
  EXPECT_EQ(
      ErrorOf(
          {kOnnxDomain, "GatherND", {data, Int64s({10, 10'000, 2}, tuples)}}),
      "indices[6, 2] = [0, 3] is out of range for shape [2, 3]: axis 1 takes "
      "-3 to 2");
  EXPECT_EQ(
      ErrorOf({kGeDomain, "Gather", {data, List({0, -1})}}),
      "indices[1] = -1 is out of range for shape [2, 3]: axis 0 takes 0 to 1");
}

TEST(IndexErrorTest, IsFoundWhereSlicesAreEmpty) {
  EXPECT_THAT(ErrorOf({kOnnxDomain, "Gather", {Int64s({2, 0}, {}), List({5})}}),
              HasSubstr("indices[0] = 5"));
  EXPECT_THAT(ErrorOf({kOnnxDomain,
                       "Gather",
                       {Int64s({0, 2}, {}), List({5})},
                       {{"axis", 1}}}),
              HasSubstr("indices[0] = 5"));
  EXPECT_THAT(
      ErrorOf({kOnnxDomain, "GatherND", {Int64s({0, 3}, {}), List({0})}}),
      HasSubstr("axis 0 is empty"));
}

TEST(IndexErrorTest, CanBeIgnored) {
  const std::vector<AttrLiteral> ignore = {{"bad_indices_policy", "IGNORE"}};
  const Tensor indices = Int64s({3, 1}, {-1, 1, 2});
  EXPECT_THAT(
      ResultOf({kGeDomain, "GatherNd", {List({7, 8}), indices}, ignore}),
      ElementsAre(List({0, 8, 0})));
  EXPECT_THAT(ResultOf({kGeDomain,
                        "TensorScatterAdd",
                        {List({7, 8}), indices, List({1, 2, 3})},
                        ignore}),
              ElementsAre(List({7, 10})));
  EXPECT_THAT(ResultOf(GatherRagged(
                  {List({0, 1, 3}), List({7, 8, 9}), List({2, 1})}, 2, ignore)),
              ElementsAre(List({0, 0, 2}), List({8, 9})));
}

TEST(IndexDepthTest, AnEmptyTupleSelectsEverything) {
  const Tensor tuples = Int64s({2, 0}, {});
  const Tensor twice = Int64s({2, 2}, {7, 8, 7, 8});
  EXPECT_THAT(ResultOf({kOnnxDomain, "GatherND", {List({7, 8}), tuples}}),
              ElementsAre(twice));
  EXPECT_THAT(
      ResultOf({"paddle", "scatter_nd_add", {List({1, 2}), tuples, twice}}),
      ElementsAre(List({15, 18})));
}

TEST(GatherTest, TakesInt16IndicesAndVeryLongRows) {
  const Tensor data = Random(0).Values(DT_UINT8, {2, 700'001});
  const Tensor row = ResultOf(
      {kGeDomain, "Gather", {data, MakeTensor<int16_t>(DT_INT16, {}, {1})}})[0];
  ASSERT_EQ(row.num_elements(), 700'001);
  EXPECT_EQ(std::memcmp(row.data(), data.data() + 700'001, 700'001), 0);
}

TEST(GatherTest, WritesOutputsLargerThanTheCache) {
  Random random(0);
  const Tensor indices = random.Indices(DT_INT64, {100'000}, {50}, true, false);
  EXPECT_EQ(ResultOf({kOnnxDomain,
                      "Gather",
                      {random.Values(DT_FLOAT, {50, 64}), indices}})[0]
                .dim(0),
            100'000);
}

TEST(ReductionTest, IntegersWrapAndBoolsAreLogical) {
  EXPECT_EQ(Reduced<int8_t>(DT_INT8, "add", 127, {1}), -128);
  EXPECT_EQ(Reduced<uint16_t>(DT_UINT16, "mul", 65535, {65535}), 1);
  EXPECT_EQ(Reduced<uint8_t>(DT_BOOL, "add", 1, {1, 0}), 1);
  EXPECT_EQ(Reduced<uint8_t>(DT_BOOL, "mul", 1, {0, 1}), 0);
}

TEST(ReductionTest, MinAndMaxPropagateNanAndKeepTies) {
  constexpr uint32_t kNan = 0x7fc00001;
  constexpr uint32_t kOtherNan = 0xffc00002;
  constexpr auto kOne = std::bit_cast<uint32_t>(1.0F);
  constexpr auto kMinusZero = std::bit_cast<uint32_t>(-0.0F);
  for (const char* reduction : {"min", "max"}) {
    EXPECT_EQ(
        Reduced<uint32_t>(DT_FLOAT, reduction, kOne, {kNan, kOtherNan, 0}),
        kNan);
    EXPECT_EQ(Reduced<uint32_t>(DT_FLOAT, reduction, 0, {kMinusZero}), 0);
    EXPECT_EQ(Reduced<uint32_t>(DT_FLOAT, reduction, kMinusZero, {0}),
              kMinusZero);
  }
}

TEST(ReductionTest, HalfTypesRoundAfterEachUpdate) {
  const std::vector<Float16> ones(4, Float16::From(1));
  EXPECT_EQ(Reduced(DT_FLOAT16, "add", Float16::From(2048), ones).ToFloat(),
            2048);
}

TEST(ReductionTest, ComplexNumbersMultiplyAndStringsConcatenate) {
  using Pair = std::array<float, 2>;
  EXPECT_EQ(Reduced<Pair>(DT_COMPLEX64, "mul", {1, 2}, {{3, 4}}),
            (Pair{-5, 10}));
  EXPECT_EQ(Reduced<std::string>(DT_STRING, "add", "a", {"b", "c"}), "abc");
}

TEST(CacheUpdateTest, LinearModeMustFit) {
  EXPECT_THAT(
      ErrorOf({kOnnxDomain,
               "TensorScatter",
               {Int64s({1, 3}, {1, 2, 3}), Int64s({1, 2}, {8, 9}), List({2})},
               {{"axis", 1}}}),
      HasSubstr("write_indices[0] = 2 is out of range"));
}

TEST(CacheUpdateTest, WritesPackedElements) {
  const auto nibbles = [](const Sizes& dims,
                          const std::vector<uint8_t>& bytes) {
    return MakeTensor(DT_UINT4, dims, bytes);
  };
  EXPECT_THAT(ResultOf({kOnnxDomain,
                        "TensorScatter",
                        {nibbles({1, 4}, {0x21, 0x43}), nibbles({1, 2}, {0x98}),
                         List({1})},
                        {{"axis", 1}}}),
              ElementsAre(nibbles({1, 4}, {0x81, 0x49})));
}

TEST(RaggedGatherTest, TakesAnyIndexRankAndRaggedRank) {
  const Tensor splits = List({0, 2, 2, 5});
  const Tensor values = List({1, 2, 3, 4, 5});
  EXPECT_THAT(ResultOf(GatherRagged({splits, values, Int64s({}, {2})}, 1)),
              ElementsAre(List({3, 4, 5})));
  EXPECT_THAT(
      ResultOf(GatherRagged({splits, values, Int64s({2, 2}, {2, 1, 0, 0})}, 3)),
      ElementsAre(List({0, 2, 4}), List({0, 3, 3, 5, 7}),
                  List({3, 4, 5, 1, 2, 1, 2})));
  EXPECT_THAT(ResultOf(GatherRagged({splits, values, Int64s({2, 0}, {})}, 3)),
              ElementsAre(List({0, 0, 0}), List({0}), List({})));
  EXPECT_THAT(
      ResultOf(
          GatherRagged({List({0, 2, 3}), splits, values, List({1, 0})}, 3)),
      ElementsAre(List({0, 1, 3}), List({0, 3, 5, 5}), List({3, 4, 5, 1, 2})));
}

TEST(RaggedGatherTest, ChecksTheSplitsThatItReads) {
  const Tensor splits = List({1, 2, 0, 9});
  const Tensor values = List({7, 8, 9});
  EXPECT_THAT(ResultOf(GatherRagged({splits, values, List({0})}, 2)),
              ElementsAre(List({0, 1}), List({8})));
  EXPECT_EQ(ErrorOf(GatherRagged({splits, values, List({1})}, 2)),
            "params_nested_splits[0][2] = 0 is below the 2 before it");
  EXPECT_EQ(
      ErrorOf(GatherRagged({splits, values, List({2})}, 2)),
      "params_nested_splits[0][3] = 9 is past the 3 entries that it splits");
}

TEST(RaggedGatherTest, RefusesSplitsThatWouldOverflow) {
  for (const DataType dtype : {DT_INT32, DT_INT64}) {
    const int64_t length = int64_t{1} << (dtype == DT_INT32 ? 30 : 53);
    EXPECT_THAT(ErrorOf(GatherRagged(
                    {Ints(dtype, {2}, {0, length}), Int64s({length, 0}, {}),
                     List(std::vector<int64_t>(2048))},
                    2)),
                HasSubstr("splits can describe"));
  }
}

TEST(RaggedRangeTest, AddsFloatsRepeatedly) {
  const Tensor values =
      ResultOf({kGeDomain,
                "RaggedRange",
                {Floats({}, {0}), Floats({}, {100}), Floats({}, {0.1F})},
                {},
                2})[1];
  ASSERT_EQ(values.num_elements(), 1000);
  EXPECT_FLOAT_EQ(values.data<float>()[999], 99.89905F);
}

TEST(RaggedRangeTest, SpansTheWholeType) {
  constexpr int64_t kLowest = std::numeric_limits<int64_t>::min();
  constexpr int64_t kHighest = std::numeric_limits<int64_t>::max();
  const auto range = [](int64_t start, int64_t limit, int64_t delta) {
    return Call{kGeDomain,
                "RaggedRange",
                {List({start}), List({limit}), List({delta})},
                {},
                2};
  };
  EXPECT_EQ(ResultOf(range(kLowest, kHighest, kHighest))[1],
            List({kLowest, -1, kHighest - 1}));
  EXPECT_EQ(ResultOf(range(kHighest, kLowest, kLowest))[1],
            List({kHighest, -1}));
  EXPECT_THAT(ErrorOf(range(kLowest, kHighest, 1)), HasSubstr("overflows"));
  EXPECT_THAT(ErrorOf(range(0, 1, 0)), HasSubstr("row 0 has no end"));
}

TEST(RaggedToTensorTest, CutsAndPadsByRowIds) {
  const std::vector<std::string> types = {"FIRST_DIM_SIZE", "VALUE_ROWIDS"};
  Call call = {kGeDomain,
               "RaggedTensorToTensor",
               {List({-1, 2}), List({1, 2, 3, 4}), Int64s({}, {9}),
                Int64s({}, {4}), List({0, 2, 2, 2})},
               {{"row_partition_types", AttrValue::OfListString(types)}}};
  EXPECT_THAT(ResultOf(call),
              ElementsAre(Int64s({4, 2}, {1, 9, 9, 9, 2, 3, 9, 9})));
  call.inputs.back() = List({0, 2, 1, 2});
  EXPECT_THAT(ErrorOf(call), HasSubstr("row_partition_tensors[1][2] = 1"));
}

// Needs 10 GB of memory, so it runs only with --gtest_also_run_disabled_tests.
TEST(HugeTensorTest, DISABLED_IndexesPastTwoToThe32) {
  constexpr int64_t kSide = 66'000;
  constexpr int64_t kSize = kSide * kSide;
  Tensor data = Tensor::Allocate(DT_UINT8, {kSize}).value();
  const auto byte_at = [](int64_t i) { return static_cast<uint8_t>(i % 251); };
  auto* bytes = data.mutable_data<uint8_t>();
  std::iota(bytes, bytes + 251, 0);
  for (int64_t done = 251; done < kSize; done *= 2) {
    std::memcpy(bytes + done, bytes, std::min(done, kSize - done));
  }
  const auto run = [](const Call& call) {
    return Execute(call, {.threads = 2}).value();
  };

  // Below 2^32 slices, indices are resolved by other code than above.
  for (const int64_t rows : {kSide / 2, kSide}) {
    const Tensor table = Tensor::View(DT_UINT8, {rows, kSide}, bytes).value();
    std::vector<int64_t> tuples;
    std::vector<uint8_t> expected;
    for (int64_t i = 1; i <= 100; ++i) {
      tuples.insert(tuples.end(), {rows - i, i});
      expected.push_back(byte_at((rows - i) * kSide + i));
    }
    const Tensor indices = Int64s({100, 2}, tuples);
    const Tensor picked = MakeTensor(DT_UINT8, {100}, expected);
    EXPECT_EQ(run({kOnnxDomain, "GatherND", {table, indices}})[0], picked);
    const Tensor added = run({kOnnxDomain,
                              "ScatterND",
                              {table, indices, picked},
                              {{"reduction", "add"}}})[0];
    const int64_t last = (rows - 1) * kSide + 1;
    EXPECT_EQ(added.IntAt(last), static_cast<uint8_t>(2 * byte_at(last)));
    EXPECT_EQ(added.IntAt(last + 1), byte_at(last + 1));
  }
  {
    std::vector<int64_t> reversed(kSide);
    std::iota(reversed.rbegin(), reversed.rend(), 0);
    const Tensor rows =
        run({kOnnxDomain,
             "Gather",
             {data.Reshaped({kSide, kSide}).value(), List(reversed)}})[0];
    EXPECT_EQ(rows.IntAt(0), byte_at(kSize - kSide));
    EXPECT_EQ(rows.IntAt(kSize - 1), byte_at(kSide - 1));
  }
  const std::vector<Tensor> swapped =
      run(GatherRagged({List({0, kSize - 3, kSize}), data, List({1, 0})}, 2));
  EXPECT_EQ(swapped[0], List({0, 3, kSize}));
  EXPECT_EQ(std::memcmp(swapped[1].data(), bytes + kSize - 3, 3), 0);
  EXPECT_EQ(std::memcmp(swapped[1].data() + 3, bytes, kSize - 3), 0);
}

}  // namespace
}  // namespace opforge::indexing
