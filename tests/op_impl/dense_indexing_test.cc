// Properties of the dense gathers and scatters, on seeded random calls.

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "op_impl/indexing/lookups.h"
#include "tests/op_impl/indexing_cases.h"
#include "tests/support/tensors.h"

namespace opforge::indexing {
namespace {

// Makes a call. A large one has enough work for threads to share.
class DenseCallMaker {
 public:
  DenseCallMaker(uint64_t seed, bool large)
      : random_(seed),
        large_(large),
        dtype_(random_.Type()),
        bad_(random_.OneIn(5)) {
    call_.domain = random_.Pick({kOnnxDomain, kGeDomain});
    if (large && dtype_ == DT_STRING) dtype_ = DT_INT32;
  }

  Call GatherAlongAxis() {
    const Sizes batch = is_ge() ? random_.Dims(random_.Int(0, 2), 3) : Sizes();
    const Sizes outer = random_.Dims(random_.Int(0, 2), large_ ? 20 : 4);
    const Sizes picked = random_.Dims(1, 50);
    const Sizes slice = Slice();
    const Sizes before = Joined(batch, outer);
    const Sizes dims = Joined(Joined(before, picked), slice);
    call_.inputs = {
        random_.Values(dtype_, dims),
        Indices(random_.IndexType(),
                Joined(batch, LookupDims(slice, ProductOf(before))), picked)};
    const int axis = Axis(std::ssize(before), std::ssize(dims));
    call_.op =
        !is_ge() || (outer.empty() && random_.OneIn(2)) ? "Gather" : "GatherV2";
    if (call_.op == "GatherV2") call_.inputs.push_back(Int64s({}, {axis}));
    call_.attrs.emplace_back(is_ge() ? "batch_dims" : "axis",
                             is_ge() ? static_cast<int>(batch.size()) : axis);
    return call_;
  }

  Call GatherByTuples() {
    const bool is_onnx = !is_ge() && !random_.OneIn(4);
    if (!is_ge() && !is_onnx) call_.domain = "paddle";
    call_.op = is_onnx ? "GatherND" : is_ge() ? "GatherNd" : "gather_nd";
    const Sizes batch = random_.Dims(is_onnx ? random_.Int(0, 2) : 0, 4);
    AddTuples(batch, is_onnx ? DT_INT64 : random_.IndexType());
    if (is_onnx) {
      call_.attrs.emplace_back("batch_dims", static_cast<int>(batch.size()));
    }
    return call_;
  }

  Call ScatterByTuples() {
    const std::string reduction = Reduction();
    const Sizes updates =
        AddTuples({}, is_ge() ? random_.IndexType() : DT_INT64);
    call_.inputs.push_back(random_.Values(dtype_, updates));
    if (!is_ge()) {
      call_.op = "ScatterND";
      call_.attrs.emplace_back("reduction", reduction.c_str());
      return call_;
    }
    const bool subtracts = reduction == "mul" && dtype_ != DT_BOOL;
    call_.op = absl::StrCat(random_.Pick({"TensorScatter", "ScatterNd"}),
                            reduction == "none"  ? "Update"
                            : reduction == "min" ? "Min"
                            : reduction == "max" ? "Max"
                            : subtracts          ? "Sub"
                                                 : "Add");
    return call_;
  }

  Call ScatterIntoZeros() {
    if (!is_ge()) call_.domain = "paddle";
    call_.op = is_ge() ? "ScatterNd" : "scatter_nd";
    const Sizes updates = AddTuples({}, random_.IndexType());
    const std::vector<int64_t> shape(call_.inputs[0].dims().begin(),
                                     call_.inputs[0].dims().end());
    call_.inputs = {call_.inputs[1], random_.Values(dtype_, updates)};
    if (is_ge()) {
      call_.inputs.push_back(
          Ints(random_.IndexType(), {std::ssize(shape)}, shape));
    } else {
      call_.attrs.emplace_back("shape", AttrValue::OfListInt(shape));
    }
    return call_;
  }

  Call GatherElements() {
    call_.op = "GatherElements";
    AddElements(is_ge() ? "dim" : "axis");
    return call_;
  }

  Call ScatterElements() {
    call_.op = "ScatterElements";
    AddElements("axis");
    const absl::Span<const int64_t> dims = call_.inputs[1].dims();
    call_.inputs.push_back(random_.Values(dtype_, {dims.begin(), dims.end()}));
    call_.attrs.emplace_back("reduction", Reduction().c_str());
    return call_;
  }

  Call CacheUpdate() {
    if (random_.OneIn(8)) dtype_ = DT_INT4;
    const Sizes outer = random_.Dims(random_.Int(1, 2), 6);
    const Sizes inner = random_.Dims(random_.Int(0, 1), large_ ? 200 : 5);
    const int64_t capacity = random_.Int(0, large_ ? 400 : 9);
    const int64_t length = random_.Int(0, capacity);
    const bool circular = random_.OneIn(2);
    const Sizes dims = Joined(Joined(outer, {capacity}), inner);
    Call call = {
        kOnnxDomain,
        "TensorScatter",
        {random_.Values(dtype_, dims),
         random_.Values(dtype_, Joined(Joined(outer, {length}), inner))},
        {{"axis", Axis(std::ssize(outer), std::ssize(dims))},
         {"mode", circular ? "circular" : "linear"}}};
    if (!random_.OneIn(4)) {
      call.inputs.push_back(random_.Indices(
          DT_INT64, {outer[0]}, {circular ? 1000 : capacity - length + 1},
          circular, bad_));
    }
    return call;
  }

 private:
  bool is_ge() const { return call_.domain == kGeDomain; }

  int Axis(int64_t axis, int64_t rank) {
    return static_cast<int>(random_.OneIn(2) ? axis : axis - rank);
  }

  std::string Reduction() {
    const int64_t choices = dtype_ == DT_STRING ? 2
                            : dtype_ == DT_COMPLEX64 || dtype_ == DT_COMPLEX128
                                ? 3
                                : 5;
    return std::array{"none", "add", "mul", "min",
                      "max"}[random_.Int(0, choices - 1)];
  }

  // Rows of every class of width.
  Sizes Slice() {
    if (random_.OneIn(4)) return {};
    if (random_.OneIn(4)) return random_.Dims(2, 4);
    if (large_ && random_.OneIn(4))
      return {random_.Int(3000, 40'000) / ElementBytes(dtype_)};
    return random_.Dims(1, random_.Pick({4, 17, 70}));
  }

  Sizes LookupDims(const Sizes& slice, int64_t repeats) {
    if (!large_) return random_.Dims(random_.Int(0, 2), random_.Pick({3, 20}));
    const int64_t work =
        (ProductOf(slice) * ElementBytes(dtype_) + 16) * repeats;
    return {random_.Int(300'000, 1'000'000) / (work + 1) + 1};
  }

  Tensor Indices(DataType dtype, const Sizes& dims, const Sizes& bounds) {
    const bool negative = random_.OneIn(2);
    if (is_ge()) {
      call_.attrs.emplace_back("negative_index_support",
                               AttrValue::OfBool(negative));
      call_.attrs.emplace_back("bad_indices_policy",
                               random_.Pick({"", "IGNORE"}));
    }
    return random_.Indices(dtype, dims, bounds, negative, bad_);
  }

  // Adds the data and the indices, and gives the shape of what those pick.
  Sizes AddTuples(const Sizes& batch, DataType index_type) {
    const Sizes slice = Slice();
    Sizes picked = random_.Dims(random_.Int(0, 5), 3);
    if (large_ && !picked.empty() && random_.OneIn(2)) {
      picked[0] = 1;
      picked[0] +=
          1'000'000 / (1 + ProductOf(Joined(Joined(batch, picked), slice)) *
                               ElementBytes(dtype_));
    }
    const Sizes lookups = Joined(batch, LookupDims(slice, ProductOf(batch)));
    call_.inputs = {
        random_.Values(dtype_, Joined(Joined(batch, picked), slice)),
        Indices(index_type, Joined(lookups, {std::ssize(picked)}), picked)};
    return Joined(lookups, slice);
  }

  void AddElements(const char* axis_attr) {
    const int64_t rank = random_.Int(1, 4);
    const int64_t axis = random_.Int(0, rank - 1);
    Sizes dims = random_.Dims(rank, random_.Pick({2, 5, 12}));
    Sizes lookups = dims;
    for (int64_t& dim : lookups) {
      if (dim > 1 && random_.OneIn(4)) dim = random_.Int(1, dim);
    }
    lookups[axis] = random_.Dims(1, 20)[0];
    if (large_) {
      const int64_t grown = random_.Int(0, rank - 1);
      const int64_t factor = 40'000 / (ProductOf(lookups) + 1) + 1;
      lookups[grown] *= factor;
      if (grown != axis || random_.OneIn(2)) dims[grown] *= factor;
    }
    call_.inputs = {random_.Values(dtype_, dims),
                    Indices(random_.IndexType(), lookups, {dims[axis]})};
    call_.attrs.emplace_back(axis_attr, Axis(axis, rank));
  }

  Random random_;
  bool large_;
  DataType dtype_;
  bool bad_;
  Call call_;
};

struct DenseFamily {
  const char* name;
  Call (DenseCallMaker::*make)();
  bool updates_input = false;
  int large_calls = 16;
};

class DenseIndexingTest : public testing::TestWithParam<DenseFamily> {
 protected:
  static Call Make(int seed, bool large) {
    return (DenseCallMaker(seed, large).*GetParam().make)();
  }

  static void ExpectSameInPlace(const Call& call, const Outputs& expected) {
    if (!GetParam().updates_input) return;
    for (const int threads : {1, 7}) {
      Tensor donated = call.inputs[0].Clone().value();
      const Outputs actual =
          Execute(call, {.threads = threads, .donated = &donated});
      ASSERT_TRUE(actual == expected) << Describe(call);
      // Either it has become the output, or it is as it was.
      EXPECT_TRUE(actual.ok() ? actual->front().data() == donated.data()
                              : donated == call.inputs[0])
          << Describe(call);
    }
  }
};

TEST_P(DenseIndexingTest, SmallCallsAgreeWithReferenceAndInference) {
  constexpr int kCalls = 400;
  int succeeded = 0;
  for (int seed = 0; seed < kCalls && !HasFailure(); ++seed) {
    const Call call = Make(seed, false);
    const Outputs outputs = ExpectTunedEqualsReference(call);
    ExpectSameInPlace(call, outputs);
    if (outputs.ok()) {
      ++succeeded;
      ExpectInferenceMatches(call, *outputs);
    } else {
      EXPECT_THAT(std::string(outputs.status().message()),
                  testing::HasSubstr("is out of range for shape"))
          << Describe(call);
    }
  }
  EXPECT_GT(succeeded, kCalls / 2);
  EXPECT_LT(succeeded, kCalls);
}

TEST_P(DenseIndexingTest, LargeCallsAgreeWithReference) {
  const int64_t jobs_before = SplitJobCount();
  for (int seed = 0; seed < GetParam().large_calls && !HasFailure(); ++seed) {
    const Call call = Make(seed, true);
    ExpectSameInPlace(call, ExpectTunedEqualsReference(call));
  }
  EXPECT_GT(SplitJobCount(), jobs_before + GetParam().large_calls);
}

INSTANTIATE_TEST_SUITE_P(
    , DenseIndexingTest,
    testing::Values(
        DenseFamily{"GatherAlongAxis", &DenseCallMaker::GatherAlongAxis},
        DenseFamily{"GatherByTuples", &DenseCallMaker::GatherByTuples},
        DenseFamily{"GatherElements", &DenseCallMaker::GatherElements},
        DenseFamily{"ScatterByTuples", &DenseCallMaker::ScatterByTuples, true,
                    120},
        DenseFamily{"ScatterIntoZeros", &DenseCallMaker::ScatterIntoZeros},
        DenseFamily{"ScatterElements", &DenseCallMaker::ScatterElements, true,
                    40},
        DenseFamily{"CacheUpdate", &DenseCallMaker::CacheUpdate, true, 30}),
    [](const auto& family) { return family.param.name; });

TEST(ScatterNdTest, GatherNdUndoesIt) {
  for (int seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const Sizes picked = random.Dims(random.Int(0, 4), 6);
    const Sizes slice = random.Dims(random.Int(0, 2), 9);
    std::vector<int64_t> slices(ProductOf(picked));
    std::iota(slices.begin(), slices.end(), 0);
    std::shuffle(slices.begin(), slices.end(), std::mt19937(seed));
    slices.resize(random.Int(0, std::ssize(slices)));
    std::vector<int64_t> tuples;
    for (int64_t flat : slices) {
      for (const int64_t size : picked) {
        tuples.push_back(flat % size - (random.OneIn(2) ? size : 0));
        flat /= size;
      }
    }
    const DataType dtype = random.Type();
    const Tensor indices =
        Int64s({std::ssize(slices), std::ssize(picked)}, tuples);
    const Tensor updates =
        random.Values(dtype, Joined({std::ssize(slices)}, slice));
    const Tensor data = random.Values(dtype, Joined(picked, slice));
    const Tensor scattered =
        Execute({kOnnxDomain, "ScatterND", {data, indices, updates}})
            .value()[0];
    EXPECT_EQ(
        Execute({kOnnxDomain, "GatherND", {scattered, indices}}).value()[0],
        updates);
  }
}

}  // namespace
}  // namespace opforge::indexing
