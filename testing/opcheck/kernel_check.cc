// Runs kernels under conditions that bring their faults out.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <vector>

#include "absl/container/fixed_array.h"
#include "absl/strings/str_cat.h"
#include "graph/evaluate.h"
#include "testing/opcheck/trial.h"

namespace opforge::opcheck {
namespace {

// A case whose outputs are larger goes through the rules only.
constexpr int64_t kMaxOutputElements = 1 << 16;
constexpr size_t kMaxKernelAllocation = size_t{4} << 20;

// Fills each buffer, and a margin on both sides, with one byte. A result that
// changes with that byte comes from memory that the kernel had no right to
// read, and a margin that changes was written to.
class GuardedAllocator : public Allocator {
 public:
  explicit GuardedAllocator(uint8_t filler) : filler_(filler) {}

  std::shared_ptr<void> Allocate(size_t bytes) override {
    if (bytes > kMaxKernelAllocation) return nullptr;
    const std::shared_ptr<void> block =
        Allocator::Default().Allocate(bytes + 2 * kMargin);
    if (block == nullptr) return nullptr;
    auto* start = static_cast<uint8_t*>(block.get());
    std::memset(start, filler_, bytes + 2 * kMargin);
    blocks_.emplace_back(block, bytes);
    // With a count of its own, or no tensor would be exclusive.
    return {start + kMargin, [block](void*) {}};
  }

  bool MarginsAreIntact() const {
    return std::all_of(blocks_.begin(), blocks_.end(), [&](const auto& block) {
      const auto* start = static_cast<const uint8_t*>(block.first.get());
      return IsFilled(start) && IsFilled(start + kMargin + block.second);
    });
  }

 private:
  static constexpr size_t kMargin = 16 * kAlignment;

  bool IsFilled(const uint8_t* margin) const {
    return margin[0] == filler_ &&
           std::memcmp(margin, margin + 1, kMargin - 1) == 0;
  }

  uint8_t filler_;
  std::vector<std::pair<std::shared_ptr<void>, size_t>> blocks_;
};

// Asks for work to be split, and then runs it last task first.
class BackwardsPool : public ThreadPool {
 public:
  int num_threads() const override { return 3; }
  void Run(int num_tasks, absl::FunctionRef<void(int)> task) override {
    while (num_tasks > 0) task(--num_tasks);
  }
};

struct Conditions {
  uint8_t filler;
  bool threaded = false;
  bool donated = false;
  // What a change in the result under these conditions means.
  const char* meaning = "";
};

struct KernelRun {
  absl::Status status;
  std::vector<Tensor> outputs;
  // What it did to memory that is not its own, or null.
  const char* trespass = nullptr;
};

KernelRun RunUnder(const Trial& trial, const Kernel& kernel,
                   const Conditions& conditions) {
  GuardedAllocator allocator(conditions.filler);
  BackwardsPool pool;
  const size_t count = trial.tensors.size();
  std::vector<Tensor> copies(count);
  std::vector<const Tensor*> inputs(count);
  for (size_t i = 0; i < count; ++i) {
    if (trial.tensors[i] == nullptr) continue;
    copies[i] = trial.tensors[i]->Clone(allocator).value_or(*trial.tensors[i]);
    inputs[i] = &copies[i];
  }
  absl::FixedArray<bool> spare(count, conditions.donated);
  KernelRun run = {.outputs = std::vector<Tensor>(trial.output_types.size())};
  run.status =
      RunKernel(*trial.node, kernel, inputs, trial.output_types,
                absl::MakeSpan(run.outputs),
                {.allocator = &allocator,
                 .threads = conditions.threaded ? &pool : &ThreadPool::Inline(),
                 .spare_inputs = absl::MakeSpan(spare)});
  if (!allocator.MarginsAreIntact()) run.trespass = "writes outside a buffer";
  for (size_t i = 0; i < count; ++i) {
    const bool reused = conditions.donated && !spare[i];
    if (inputs[i] == nullptr || (reused && run.status.ok())) continue;
    if (copies[i] != *trial.tensors[i]) {
      run.trespass = reused ? "changes an input before it fails"
                            : "changes an input that it was not given";
    }
  }
  return run;
}

std::optional<std::string> CompareRuns(const Node& node, const KernelRun& a,
                                       const KernelRun& b, double tolerance) {
  if (a.status.ok() != b.status.ok()) {
    const auto tell = [](const absl::Status& status) {
      return status.ok() ? std::string("a result")
                         : absl::StrCat("the error \"", status.message(), "\"");
    };
    return absl::StrCat(tell(a.status), " against ", tell(b.status));
  }
  for (int i = 0; a.status.ok() && i < node.num_outputs(); ++i) {
    if (node.output(i) == nullptr) continue;
    if (const auto found =
            FindDifference(a.outputs[i], b.outputs[i], tolerance)) {
      return absl::StrCat("output '", node.output(i)->name(), "' ", *found);
    }
  }
  return std::nullopt;
}

// Where a kernel lacks a type or meets a limit, there is nothing to compare.
bool Declines(const absl::Status& status) {
  return absl::IsUnimplemented(status) || absl::IsResourceExhausted(status);
}

std::optional<Fault> CheckOneKernel(const Trial& trial, const Kernel& kernel,
                                    double tolerance, KernelRun& first) {
  const auto fault = [&](const auto&... words) {
    return Fault{Fault::Kind::kKernelMemory,
                 absl::StrCat("kernel '", kernel.name, "' ", words...)};
  };
  first = RunUnder(trial, kernel, {0x00});
  if (first.trespass != nullptr) return fault(first.trespass);
  if (Declines(first.status)) return std::nullopt;
  if (absl::IsInternal(first.status)) {
    return Fault{Fault::Kind::kKernelAgainstRule,
                 std::string(first.status.message())};
  }
  for (const Conditions& conditions :
       {Conditions{0x41, false, false,
                   "leaves an output unwritten, reads outside an input or is "
                   "not repeatable"},
        Conditions{0x41, true, false, "depends on how threads split the work"},
        Conditions{0x41, false, true, "goes wrong when it reuses an input"}}) {
    const KernelRun run = RunUnder(trial, kernel, conditions);
    if (run.trespass != nullptr) return fault(run.trespass);
    if (MayVary(trial.node->op(), kernel)) continue;
    if (const auto found = CompareRuns(*trial.node, first, run, tolerance)) {
      return fault(conditions.meaning, ": ", *found);
    }
  }
  return std::nullopt;
}

bool IsAffordable(const ValueType& type) {
  Dim extent = 1;
  for (const Dim dim : type.shape.dims()) {
    if (dim.is_constant()) extent = extent * Max(dim, 1);
  }
  return extent.is_constant() && extent.value() <= kMaxOutputElements;
}

// A few roundings of the type.
double RoundingOf(DataType dtype) {
  if (dtype == DT_BF16) return 0x1p-6;
  if (dtype == DT_FLOAT16) return 0x1p-9;
  return dtype == DT_FLOAT ? 0x1p-22 : 0x1p-51;
}

// Complex numbers as pairs of floats, and other tensors as they are.
Tensor AsRealParts(const Tensor& tensor) {
  const DataType dtype = tensor.dtype();
  if (dtype != DT_COMPLEX64 && dtype != DT_COMPLEX128) return tensor;
  return Tensor::View(dtype == DT_COMPLEX64 ? DT_FLOAT : DT_DOUBLE,
                      {2 * tensor.num_elements()}, tensor.data())
      .value_or(tensor);
}

double LargestFinite(const Tensor& tensor) {
  double largest = 0;
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    const double size = std::abs(tensor.DoubleAt(i));
    if (std::isfinite(size)) largest = std::max(largest, size);
  }
  return largest;
}

bool SameElement(const Tensor& a, const Tensor& b, int64_t at, double slack) {
  if (IsFloating(a.dtype())) {
    const double x = a.DoubleAt(at);
    const double y = b.DoubleAt(at);
    return x == y || std::abs(x - y) <= slack ||
           (std::isnan(x) && std::isnan(y));
  }
  if (a.dtype() == DT_STRING) {
    return a.data<std::string>()[at] == b.data<std::string>()[at];
  }
  const int bits = ElementBits(a.dtype());
  for (int64_t bit = at * bits; bit < (at + 1) * bits; ++bit) {
    const int changed = a.data<uint8_t>()[bit / 8] ^ b.data<uint8_t>()[bit / 8];
    if ((changed >> (bit % 8) & 1) != 0) return false;
  }
  return true;
}

}  // namespace

std::optional<std::string> FindDifference(const Tensor& a, const Tensor& b,
                                          double tolerance) {
  if (a.type() != b.type()) {
    return absl::StrCat("is ", a.type().ToString(), " against ",
                        b.type().ToString());
  }
  if (a == b) return std::nullopt;
  const Tensor x = AsRealParts(a);
  const Tensor y = AsRealParts(b);
  const double slack = tolerance > 0 && IsFloating(x.dtype())
                           ? std::max(tolerance, RoundingOf(x.dtype())) *
                                 std::max(LargestFinite(x), LargestFinite(y))
                           : 0;
  for (int64_t i = 0; i < x.num_elements(); ++i) {
    if (SameElement(x, y, i, slack)) continue;
    return absl::StrCat("has ", ElementText(x, i), " against ",
                        ElementText(y, i), " at element ",
                        i * a.num_elements() / x.num_elements());
  }
  return std::nullopt;
}

std::optional<Fault> RunKernels(Trial& trial, double tolerance) {
  const std::vector<ValueType>& types = trial.output_types;
  if (trial.only_tensors &&
      !std::all_of(types.begin(), types.end(), IsAffordable)) {
    return std::nullopt;
  }
  const Kernel* leader = nullptr;
  KernelRun leading;
  for (const Kernel* kernel : trial.given.op->kernels) {
    const auto only = [&](const Kernel& other) { return &other == kernel; };
    // Where the predicate has a mistake, this is a stand-in that reports it.
    const Kernel* chosen = SelectKernel(*trial.node, trial.types, types, only);
    if (chosen == nullptr) continue;
    if (!trial.only_tensors) {
      trial.item_kernels.push_back(kernel);
      continue;
    }
    KernelRun run;
    if (auto fault = CheckOneKernel(trial, *chosen, tolerance, run))
      return fault;
    if (Declines(run.status)) continue;
    if (run.status.ok()) trial.kernels.push_back(kernel);
    if (run.status.ok() && MayVary(trial.node->op(), *kernel)) continue;
    if (leader == nullptr) {
      leader = kernel;
      leading = std::move(run);
    } else if (const auto found =
                   CompareRuns(*trial.node, leading, run, tolerance)) {
      return Fault{Fault::Kind::kKernelsDiffer,
                   absl::StrCat("kernels '", leader->name, "' and '",
                                kernel->name, "' disagree: ", *found)};
    }
  }
  trial.kernel_refusal = leading.status;
  if (leading.status.ok()) trial.outputs = std::move(leading.outputs);
  return std::nullopt;
}

}  // namespace opforge::opcheck
