// Properties of the ragged ops, on seeded random calls.

#include <algorithm>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tests/op_impl/indexing_cases.h"
#include "tests/support/tensors.h"

namespace opforge::indexing {
namespace {

// Makes a call on a random ragged tensor, whose splits may start late, end
// early or, now and then, be wrong.
class RaggedCallMaker {
 public:
  RaggedCallMaker(uint64_t seed, bool large)
      : random_(seed),
        large_(large),
        dtype_(random_.Type()),
        splits_type_(random_.IndexType()),
        levels_(random_.Int(1, large ? 2 : 3)),
        rows_(large ? random_.Int(2000, 5000) : random_.Int(0, 9)),
        inner_(random_.Dims(random_.Pick({0, 0, 1, 2}), 3)) {
    if (large && dtype_ == DT_STRING) dtype_ = DT_INT64;
    const bool exact = random_.OneIn(2);
    int64_t entries = rows_;
    for (std::vector<int64_t>& splits : levels_) {
      splits = random_.Splits(
          entries,
          levels_.size() == 1 ? random_.Pick({9, 70}) : random_.Pick({3, 11}),
          exact ? 0 : random_.Int(0, 2));
      entries = splits.back() + (exact ? 0 : random_.Int(0, 2));
    }
    values_ = random_.Values(dtype_, Joined({entries}, inner_));
    if (random_.OneIn(6)) {
      std::vector<int64_t>& splits =
          levels_[random_.Int(0, std::ssize(levels_) - 1)];
      splits[random_.Int(0, std::ssize(splits) - 1)] =
          random_.Pick({-1, 0, 1 << 30});
    }
  }

  Call Gather() {
    const Sizes dims = large_
                           ? Sizes{random_.Int(1, 3), random_.Int(2000, 4000)}
                           : random_.Dims(random_.Int(0, 3), 5);
    const bool negative = random_.OneIn(3);
    Call call = {kGeDomain,
                 "RaggedGather",
                 SplitsAndValues(),
                 {{"negative_index_support", AttrValue::OfBool(negative)},
                  {"bad_indices_policy", random_.Pick({"", "IGNORE"})}},
                 static_cast<int>(levels_.size() + dims.size())};
    call.inputs.push_back(random_.Indices(random_.IndexType(), dims, {rows_},
                                          negative, random_.OneIn(5)));
    return call;
  }

  Call ToSparse() {
    return {kGeDomain, "RaggedTensorToSparse", SplitsAndValues(), {}, 3};
  }

  Call ToTensor() {
    std::vector<int64_t> shape = {random_.OneIn(2) ? -1
                                                   : random_.Int(0, 2 * rows_)};
    for (size_t i = 0; i < levels_.size(); ++i) {
      shape.push_back(random_.OneIn(2) ? -1 : random_.Int(0, 12));
    }
    Sizes fill;
    for (const int64_t dim : inner_) {
      shape.push_back(random_.OneIn(2) ? -1 : dim);
      if (!fill.empty() || random_.OneIn(2))
        fill.push_back(random_.OneIn(2) ? 1 : dim);
    }
    Call call = {kGeDomain,
                 "RaggedTensorToTensor",
                 {random_.OneIn(4) ? Int64s({}, {-1})
                                   : Int64s({std::ssize(shape)}, shape),
                  values_, random_.Values(dtype_, fill)}};
    std::vector<std::string> types;
    for (const std::vector<int64_t>& splits : levels_) {
      const bool by_ids = random_.OneIn(3) && splits[0] == 0 &&
                          splits.back() < 1 << 30 &&
                          std::is_sorted(splits.begin(), splits.end());
      if (by_ids && types.empty()) {
        types.emplace_back("FIRST_DIM_SIZE");
        call.inputs.push_back(Ints(splits_type_, {}, {rows_}));
      }
      types.emplace_back(by_ids ? "VALUE_ROWIDS" : "ROW_SPLITS");
      call.inputs.push_back(Vector(by_ids ? RowIds(splits) : splits));
    }
    call.attrs.emplace_back("row_partition_types",
                            AttrValue::OfListString(types));
    return call;
  }

  Call Range() {
    const DataType dtype =
        random_.Pick({DT_INT32, DT_INT64, DT_FLOAT, DT_DOUBLE});
    Call call = {kGeDomain, "RaggedRange", {}, {{"Tsplits", splits_type_}}, 2};
    const int64_t rows = large_ ? 8 * rows_ : rows_;
    for (const int64_t most : {40, 40, 3}) {
      const Sizes dims = !large_ && random_.OneIn(3) ? Sizes() : Sizes{rows};
      std::vector<int64_t> numbers(dims.empty() ? 1 : rows);
      for (int64_t& number : numbers) {
        number = random_.Int(!large_ && random_.OneIn(8) ? 0 : 1, most) *
                 random_.Pick({1, -1});
      }
      std::vector<double> tenths(numbers.begin(), numbers.end());
      for (double& number : tenths) number /= 10;
      call.inputs.push_back(
          dtype == DT_FLOAT    ? Floats(dims, {tenths.begin(), tenths.end()})
          : dtype == DT_DOUBLE ? MakeTensor(dtype, dims, tenths)
                               : Ints(dtype, dims, numbers));
    }
    return call;
  }

 private:
  Tensor Vector(const std::vector<int64_t>& values) const {
    return Ints(splits_type_, {std::ssize(values)}, values);
  }

  static std::vector<int64_t> RowIds(const std::vector<int64_t>& splits) {
    std::vector<int64_t> ids;
    for (int64_t row = 0; row + 1 < std::ssize(splits); ++row) {
      ids.resize(splits[row + 1], row);
    }
    return ids;
  }

  std::vector<Tensor> SplitsAndValues() const {
    std::vector<Tensor> inputs;
    for (const std::vector<int64_t>& splits : levels_)
      inputs.push_back(Vector(splits));
    inputs.push_back(values_);
    return inputs;
  }

  Random random_;
  bool large_;
  DataType dtype_;
  DataType splits_type_;
  std::vector<std::vector<int64_t>> levels_;
  int64_t rows_;
  Sizes inner_;
  Tensor values_;
};

struct RaggedFamily {
  const char* name;
  Call (RaggedCallMaker::*make)();
};

class RaggedTest : public testing::TestWithParam<RaggedFamily> {};

TEST_P(RaggedTest, SmallCallsAgreeWithReferenceAndInference) {
  constexpr int kCalls = 400;
  int succeeded = 0;
  for (int seed = 0; seed < kCalls && !HasFailure(); ++seed) {
    const Call call = (RaggedCallMaker(seed, false).*GetParam().make)();
    const Outputs outputs = ExpectTunedEqualsReference(call);
    if (!outputs.ok()) continue;
    ++succeeded;
    ExpectInferenceMatches(call, *outputs);
  }
  EXPECT_GT(succeeded, kCalls / 2);
  EXPECT_LT(succeeded, kCalls);
}

TEST_P(RaggedTest, LargeCallsAgreeWithReference) {
  constexpr int kCalls = 14;
  const int64_t jobs_before = SplitJobCount();
  for (int seed = 0; seed < kCalls && !HasFailure(); ++seed) {
    ExpectTunedEqualsReference((RaggedCallMaker(seed, true).*GetParam().make)())
        .IgnoreError();
  }
  EXPECT_GT(SplitJobCount(), jobs_before + kCalls);
}

INSTANTIATE_TEST_SUITE_P(
    , RaggedTest,
    testing::Values(RaggedFamily{"Gather", &RaggedCallMaker::Gather},
                    RaggedFamily{"Range", &RaggedCallMaker::Range},
                    RaggedFamily{"ToSparse", &RaggedCallMaker::ToSparse},
                    RaggedFamily{"ToTensor", &RaggedCallMaker::ToTensor}),
    [](const auto& family) { return family.param.name; });

}  // namespace
}  // namespace opforge::indexing
