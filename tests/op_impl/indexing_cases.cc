#include "tests/op_impl/indexing_cases.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <limits>
#include <memory>
#include <thread>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "graph/dims/dim_formula.h"
#include "graph/dims/dim_table.h"
#include "graph/evaluate.h"
#include "graph/tensors/half.h"
#include "gtest/gtest.h"
#include "hwy/targets.h"
#include "op_impl/common/elements.h"
#include "shape_infer/shape_inference.h"
#include "tests/support/tensors.h"

namespace opforge::indexing {
namespace {

std::atomic<int64_t> split_jobs = 0;

// Real threads however few cores there are, which take the last task first.
class BackwardPool : public ThreadPool {
 public:
  explicit BackwardPool(int threads) : threads_(threads) {}
  int num_threads() const override { return threads_; }
  void Run(int num_tasks, absl::FunctionRef<void(int)> task) override {
    if (num_tasks > 1) ++split_jobs;
    std::atomic<int> left = num_tasks;
    const auto work = [&] {
      for (int next = --left; next >= 0; next = --left) task(next);
    };
    std::vector<std::thread> workers;
    for (int i = 1; i < std::min(threads_, num_tasks); ++i) {
      workers.emplace_back(work);
    }
    work();
    for (std::thread& worker : workers) worker.join();
  }

 private:
  int threads_;
};

class GuardedAllocator : public Allocator {
 public:
  std::shared_ptr<void> Allocate(size_t bytes) override {
    constexpr size_t kGuard = 256;
    static const std::string* const pattern = new std::string(kGuard, '\xa5');
    const std::shared_ptr<void> block = Default().Allocate(bytes + kGuard);
    if (block == nullptr) return nullptr;
    std::memset(block.get(), pattern->front(), bytes + kGuard);
    return {block.get(), [block, bytes](void* memory) {
              EXPECT_EQ(
                  absl::string_view(static_cast<char*>(memory) + bytes, kGuard),
                  *pattern);
            }};
  }
};

Node* AddCall(const Call& call, const std::vector<Value*>& inputs,
              Graph& graph) {
  return graph.AddNode(call.domain, call.op, inputs,
                       {call.attrs.begin(), call.attrs.end()},
                       call.num_outputs);
}

// Nothing if it has a symbol that stands for the data.
std::optional<int64_t> SizeOf(Dim dim) {
  if (dim.is_unknown()) return std::nullopt;
  const std::string text = dim.ToOperand();
  absl::string_view rest = text;
  const absl::StatusOr<DimFormula> formula = DimFormula::Consume(
      rest,
      [](absl::string_view, absl::string_view name) -> absl::StatusOr<int> {
        int size = 0;
        if (absl::ConsumePrefix(&name, "size") &&
            absl::SimpleAtoi(name.substr(0, name.find('_')), &size)) {
          return size;
        }
        return absl::NotFoundError(name);
      });
  if (!formula.ok()) return std::nullopt;
  return formula->Evaluate([](int size) { return Dim(size); }).value();
}

template <typename T>
void FillFrom(const std::array<T, 8>& choices, Tensor& tensor) {
  T* const end = tensor.mutable_data<T>() + tensor.num_bytes() / sizeof(T);
  for (T* element = tensor.mutable_data<T>(); element != end; ++element) {
    *element = choices.data()[*reinterpret_cast<uint8_t*>(element) % 8];
  }
}

template <typename T, typename Convert>
void FillWithTies(Tensor& tensor, Convert convert) {
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  const bool nans = tensor.num_elements() % 2 == 0;
  FillFrom<T>({convert(0.0F), convert(-0.0F), convert(-1.0F), convert(-0.1F),
               convert(0.0F), convert(-0.0F), convert(nans ? kNan : -3.0F),
               convert(nans ? -kNan : -0.7F)},
              tensor);
}

}  // namespace

std::string Describe(const Call& call) {
  std::string text = absl::StrCat(call.domain, "::", call.op);
  for (const Tensor& input : call.inputs) {
    absl::StrAppend(&text, " ", input.type().ToString());
  }
  for (const Attribute& attr : call.attrs) {
    absl::StrAppend(&text, " ", attr.name, "=", attr.value.ToString());
  }
  return text;
}

int64_t SplitJobCount() { return split_jobs; }

Outputs Execute(const Call& call, const CallOptions& options) {
  Graph graph;
  std::vector<Value*> values;
  std::vector<const ValueType*> types;
  std::vector<const Tensor*> inputs;
  for (const Tensor& input : call.inputs) {
    values.push_back(graph.AddInput("", {input.dtype(), Shape()}));
    types.push_back(&values.back()->type());
    inputs.push_back(&input);
  }
  const Node* node = AddCall(call, values, graph);
  OPFORGE_RETURN_IF_ERROR(InferShapes(graph).status());
  std::vector<ValueType> output_types;
  std::vector<DataType> dtypes;
  for (const Value* output : node->outputs()) {
    output_types.push_back(output->type());
    dtypes.push_back(output->type().dtype);
  }
  const Kernel* kernel =
      SelectKernel(*node, types, output_types, [&](const Kernel& candidate) {
        return candidate.name == options.kernel;
      });
  if (kernel == nullptr) return absl::UnimplementedError(options.kernel);

  BackwardPool pool(options.threads);
  GuardedAllocator allocator;
  std::array<bool, 8> spare = {options.donated != nullptr};
  if (options.donated != nullptr) inputs[0] = options.donated;
  std::vector<Tensor> outputs(call.num_outputs);
  OPFORGE_RETURN_IF_ERROR(
      EvaluateNode(*node, *kernel, inputs, dtypes, absl::MakeSpan(outputs),
                   {&allocator, &pool, absl::MakeSpan(spare)}));
  return outputs;
}

Outputs ExpectTunedEqualsReference(const Call& call) {
  Outputs expected = Execute(call, {.kernel = "reference"});
  for (int64_t left = hwy::SupportedTargets(); left != 0; left &= left - 1) {
    // With all that are worse, so that one of them has been compiled.
    hwy::SetSupportedTargetsForTest(left);
    for (const int threads : {1, 2, 7}) {
      const Outputs actual = Execute(call, {.threads = threads});
      EXPECT_TRUE(actual == expected)
          << Describe(call) << " on " << hwy::TargetName(left & -left) << ", "
          << threads << " thread(s): " << actual.status() << " against "
          << expected.status();
    }
  }
  hwy::SetSupportedTargetsForTest(0);
  return expected;
}

void ExpectInferenceMatches(const Call& call,
                            const std::vector<Tensor>& outputs) {
  for (const bool shares_symbols : {false, true}) {
    Graph graph;
    std::vector<Value*> inputs;
    int symbols = 0;
    for (const Tensor& input : call.inputs) {
      Dims dims;
      for (const int64_t size : input.dims()) {
        // An index depth that is a symbol would leave little to check.
        dims.push_back(
            shares_symbols && size <= 4 && std::ssize(dims) + 1 == input.rank()
                ? Dim(size)
                : graph.dim_table().Symbol(absl::StrCat(
                      "size", size, "_", shares_symbols ? 0 : ++symbols)));
      }
      inputs.push_back(input.rank() == 0
                           ? graph.AddConstant("", input)
                           : graph.AddInput("", {input.dtype(), dims}));
    }
    const Node* node = AddCall(call, inputs, graph);
    const InferenceReport report = InferShapes(graph);
    ASSERT_TRUE(report.status().ok()) << Describe(call) << report.status();
    for (int i = 0; i < call.num_outputs; ++i) {
      const ValueType& type = node->output(i)->type();
      SCOPED_TRACE(Describe(call) + " -> " + type.ToString());
      EXPECT_EQ(type.dtype, outputs[i].dtype());
      if (!type.shape.has_rank()) continue;
      ASSERT_EQ(type.shape.rank(), outputs[i].rank());
      for (int axis = 0; axis < type.shape.rank(); ++axis) {
        EXPECT_EQ(SizeOf(type.shape[axis]).value_or(outputs[i].dim(axis)),
                  outputs[i].dim(axis));
      }
    }
  }
}

Sizes Random::Dims(int64_t rank, int64_t largest) {
  Sizes dims(rank);
  for (int64_t& dim : dims) dim = OneIn(40) ? 0 : Int(1, largest);
  return dims;
}

DataType Random::Type() {
  return Pick({DT_BOOL, DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32,
               DT_UINT32, DT_INT64, DT_UINT64, DT_FLOAT16, DT_BF16, DT_FLOAT,
               DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128, DT_STRING});
}

Tensor Random::Values(DataType dtype, const Sizes& dims) {
  Tensor tensor = Tensor::Allocate(dtype, dims).value();
  if (dtype == DT_STRING) {
    for (int64_t i = 0; i < tensor.num_elements(); ++i) {
      tensor.mutable_data<std::string>()[i] = absl::StrCat(Int(0, 999));
    }
    return tensor;
  }
  uint64_t word = engine_();
  std::byte* bytes = tensor.mutable_data();
  for (size_t i = 0, size = tensor.num_bytes(); i < size; i += sizeof(word)) {
    word = word * 6364136223846793005U + 1442695040888963407U;
    const uint64_t mixed =
        (word ^ (word >> 29)) & (dtype == DT_BOOL ? 0x0101010101010101 : ~0ULL);
    std::memcpy(bytes + i, &mixed, size - i < 8 ? size - i : 8);
  }
  if (OneIn(2)) return tensor;
  const auto same = [](float value) { return value; };
  if (dtype == DT_FLOAT || dtype == DT_COMPLEX64)
    FillWithTies<float>(tensor, same);
  if (dtype == DT_DOUBLE || dtype == DT_COMPLEX128)
    FillWithTies<double>(tensor, same);
  if (dtype == DT_FLOAT16) FillWithTies<Float16>(tensor, Float16::From);
  if (dtype == DT_BF16) FillWithTies<BFloat16>(tensor, BFloat16::From);
  return tensor;
}

Tensor Random::Indices(DataType dtype, const Sizes& dims, const Sizes& bounds,
                       bool negative, bool bad) {
  Tensor tensor = Tensor::Allocate(dtype, dims).value();
  const int64_t count = tensor.num_elements();
  const std::vector<int64_t> sizes(bounds.begin(), bounds.end());
  for (int64_t i = 0; i < count; ++i) {
    const int64_t size = sizes[i % sizes.size()];
    SetInt(tensor, i, size == 0 ? 0 : Int(negative ? -size : 0, size - 1));
  }
  const int64_t most = dtype == DT_INT32 ? std::numeric_limits<int32_t>::max()
                                         : std::numeric_limits<int64_t>::max();
  for (int64_t left = bad && count > 0 ? Int(1, 3) : 0; left > 0; --left) {
    const int64_t i = Int(0, count - 1);
    const int64_t size = sizes[i % sizes.size()];
    SetInt(tensor, i,
           Pick({size, -size - 1, most, -most - 1,
                 std::min(most, int64_t{1} << 32)}));
  }
  return tensor;
}

std::vector<int64_t> Random::Splits(int64_t rows, int64_t longest,
                                    int64_t start) {
  std::vector<int64_t> splits = {start};
  for (int64_t i = 0; i < rows; ++i)
    splits.push_back(splits.back() + Int(0, longest));
  return splits;
}

Tensor Ints(DataType dtype, const Sizes& dims,
            const std::vector<int64_t>& values) {
  return dtype == DT_INT64
             ? Int64s(dims, values)
             : MakeTensor(dtype, dims,
                          std::vector<int32_t>(values.begin(), values.end()));
}

Sizes Joined(Sizes first, const Sizes& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace opforge::indexing
