#ifndef OPFORGE_TESTING_OPCHECK_TRIAL_H_
#define OPFORGE_TESTING_OPCHECK_TRIAL_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "graph/ir.h"
#include "graph/kernel.h"
#include "graph/tensors/dense_tensor.h"
#include "testing/opcheck/op_case.h"
#include "testing/opcheck/random.h"

namespace opforge::opcheck {

// Something wrong with the op.
struct Fault {
  enum class Kind : uint8_t {
    kThrows,
    kExample,
    kAcceptsInvalid,
    kKernelAgainstRule,
    kKernelMemory,
    kKernelsDiffer,
    kSymbolic,
    kMistake,
    kTrait,
  };

  Kind kind;
  std::string message;
};

// One case, put through the spec and the shape rule as a Session would.
struct Trial {
  explicit Trial(const OpCase& given);

  const OpCase& given;
  Graph graph;
  const Node* node;
  // Flat, and null where one is left out or, in `tensors`, is no tensor.
  std::vector<const ValueType*> types;
  std::vector<const Tensor*> tensors;
  // Whether a Session could hold all inputs and outputs.
  bool only_tensors = true;

  // Why the spec or the rule refuses it.
  absl::Status refusal;
  std::vector<ValueType> output_types;

  // From RunKernels: those that computed it, what they gave, or why they all
  // refused the elements.
  std::vector<const Kernel*> kernels;
  // Those that would take its sequences or optionals, which hold no elements
  // here.
  std::vector<const Kernel*> item_kernels;
  std::vector<Tensor> outputs;
  absl::Status kernel_refusal;
};

// Runs each kernel that applies to an accepted case, and compares them with the
// rule and with each other. `tolerance` is as in OpCheckOptions.
std::optional<Fault> RunKernels(Trial& trial, double tolerance);

// Checks that a case that was accepted bears out the op's traits.
std::optional<Fault> CheckTraits(const Trial& trial, double tolerance,
                                 Random& random);

// Whether two runs of the kernel on the same inputs may differ.
inline bool MayVary(const Op& op, const Kernel& kernel) {
  return op.traits.random && !kernel.pure;
}

// Describes the first element in which tensors of one type and shape differ.
std::optional<std::string> FindDifference(const Tensor& a, const Tensor& b,
                                          double tolerance);

// Infers the case as it is, and `views` times with parts of it made symbolic or
// unknown, and compares what is claimed with what `trial` found.
std::optional<Fault> CheckInference(const Trial& trial, int views,
                                    Random& random);

}  // namespace opforge::opcheck

#endif  // OPFORGE_TESTING_OPCHECK_TRIAL_H_
