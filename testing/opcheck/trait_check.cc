// Tests what an op's traits promise, by running variants of a valid case.

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "testing/opcheck/trial.h"

namespace opforge::opcheck {
namespace {

template <typename... Words>
Fault BrokenTrait(const char* trait, const Words&... words) {
  return {Fault::Kind::kTrait,
          absl::StrCat("the op is declared ", trait, ", but ", words...)};
}

// Runs a variant's kernels, and gives the reason if anything refuses it.
absl::Status Compute(Trial& trial, double tolerance) {
  if (!trial.refusal.ok()) return trial.refusal;
  if (const std::optional<Fault> fault = RunKernels(trial, tolerance)) {
    return absl::InternalError(fault->message);
  }
  return trial.kernel_refusal;
}

std::optional<Fault> CheckCommutative(const Trial& trial, double tolerance) {
  OpCase given = trial.given;
  std::swap(given.inputs[0], given.inputs[1]);
  Trial swapped(given);
  const auto fault = [](const auto&... words) {
    return BrokenTrait("commutative", "with its inputs swapped, ", words...);
  };
  if (const absl::Status status = Compute(swapped, tolerance); !status.ok()) {
    return fault("it fails: ", status.message());
  }
  for (int i = 0; i < trial.node->num_outputs(); ++i) {
    if (trial.node->output(i) == nullptr) continue;
    const std::string& name = trial.node->output(i)->name();
    if (swapped.output_types[i] != trial.output_types[i]) {
      return fault("output '", name, "' is ",
                   swapped.output_types[i].ToString(), " against ",
                   trial.output_types[i].ToString());
    }
    if (trial.outputs.empty() || swapped.outputs.empty()) continue;
    if (const auto found =
            FindDifference(swapped.outputs[i], trial.outputs[i], tolerance)) {
      return fault("output '", name, "' ", *found);
    }
  }
  return std::nullopt;
}

// The dims that all inputs broadcast to, if they do.
std::optional<Sizes> BroadcastInputs(const Trial& trial) {
  Sizes result;
  for (const Tensor* input : trial.tensors) {
    if (input == nullptr) continue;
    const int missing = input->rank() - static_cast<int>(result.size());
    if (missing > 0) result.insert(result.begin(), missing, 1);
    auto size = result.end() - input->rank();
    for (const int64_t dim : input->dims()) {
      if (*size == 1) *size = dim;
      if (dim != 1 && dim != *size) return std::nullopt;
      ++size;
    }
  }
  return result;
}

// Leading dims of 1 move no element, and Clip drops those of its bounds.
Sizes WithoutLeadingOnes(Sizes dims) {
  dims.erase(dims.begin(), std::find_if(dims.begin(), dims.end(),
                                        [](int64_t dim) { return dim != 1; }));
  return dims;
}

// Cuts an input down to the element that broadcasts to `position` of `dims`.
void KeepOneElement(const Sizes& dims, int64_t position, Operand& operand) {
  int64_t source = 0;
  int64_t stride = 1;
  for (int k = 1; k <= operand.rank(); ++k) {
    const int64_t size = dims[dims.size() - k];
    const int64_t own_size = std::exchange(operand.dims[operand.rank() - k], 1);
    source += position % size % own_size * stride;
    position /= size;
    stride *= own_size;
  }
  operand.values = {operand.values[source]};
}

// One output element must come out the same from its own input elements alone.
std::optional<Fault> CheckElementAlone(const Trial& trial, const Sizes& dims,
                                       int64_t position, double tolerance) {
  OpCase given = trial.given;
  for (Operand* operand : given.Operands()) {
    KeepOneElement(dims, position, *operand);
  }
  Trial alone(given);
  if (!Compute(alone, tolerance).ok()) return std::nullopt;
  for (size_t i = 0; i < alone.outputs.size(); ++i) {
    const Tensor& whole = trial.outputs[i];
    const int bytes = ElementBytes(whole.dtype());
    if (trial.node->output(static_cast<int>(i)) == nullptr || bytes == 0 ||
        alone.outputs[i].num_elements() != 1) {
      continue;
    }
    const absl::StatusOr<Tensor> element =
        Tensor::View(whole.dtype(), alone.outputs[i].dims(),
                     whole.data() + position * bytes);
    if (element.ok() && FindDifference(*element, alone.outputs[i], tolerance)) {
      return BrokenTrait(
          "elementwise", "element ", position, " of an output is ",
          ElementText(whole, position), ", and ",
          ElementText(alone.outputs[i], 0),
          " when the op is given only the input elements at that place");
    }
  }
  return std::nullopt;
}

std::optional<Fault> CheckElementwise(const Trial& trial, double tolerance,
                                      Random& random) {
  const std::optional<Sizes> dims = BroadcastInputs(trial);
  if (!dims) {
    return BrokenTrait("elementwise", "it takes inputs that do not broadcast");
  }
  for (int i = 0; i < trial.node->num_outputs(); ++i) {
    if (trial.node->output(i) == nullptr) continue;
    const Shape shape = trial.outputs.empty() ? trial.output_types[i].shape
                                              : trial.outputs[i].type().shape;
    if (shape.is_static() &&
        WithoutLeadingOnes(shape.ToSizes()) != WithoutLeadingOnes(*dims)) {
      return BrokenTrait("elementwise", "output '",
                         trial.node->output(i)->name(), "' is ",
                         shape.ToString(), " where the inputs broadcast to ",
                         SizesToString(*dims));
    }
  }
  if (trial.outputs.empty() || trial.outputs[0].num_elements() < 2) {
    return std::nullopt;
  }
  const int64_t position = random.Between(0, ElementCount(*dims) - 1);
  return CheckElementAlone(trial, *dims, position, tolerance);
}

}  // namespace

std::optional<Fault> CheckTraits(const Trial& trial, double tolerance,
                                 Random& random) {
  if (!trial.only_tensors) return std::nullopt;
  const Traits& traits = trial.node->op().traits;
  if (traits.commutative) {
    if (auto fault = CheckCommutative(trial, tolerance)) return fault;
  }
  if (traits.elementwise) return CheckElementwise(trial, tolerance, random);
  return std::nullopt;
}

}  // namespace opforge::opcheck
