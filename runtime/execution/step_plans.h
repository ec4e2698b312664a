#ifndef OPFORGE_RUNTIME_EXECUTION_STEP_PLANS_H_
#define OPFORGE_RUNTIME_EXECUTION_STEP_PLANS_H_

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/kernel.h"
#include "runtime/execution/program.h"

namespace opforge {

// What a step's shape rule and its kernel's prepare step made of some inputs.
struct StepPlan {
  // Whether the same would come of these inputs.
  bool Serves(absl::Span<const Tensor* const> inputs) const {
    const int64_t* word = shapes.data();
    for (const Tensor* input : inputs) {
      if (input == nullptr) continue;
      if (*word++ != RankAndForm(*input)) return false;
      for (const int64_t dim : input->dims()) {
        if (*word++ != dim) return false;
      }
    }
    for (const auto& [index, tensor] : elements) {
      if (*inputs[index] != tensor) return false;
    }
    return true;
  }

  static int64_t RankAndForm(const Tensor& tensor) {
    return tensor.rank() * kNumForms + static_cast<int>(tensor.form());
  }

  // RankAndForm() and then the dims, of each input that is given.
  absl::InlinedVector<int64_t, 8> shapes;
  // Copies of the inputs whose elements were read, with their positions. An
  // empty Tensor, which equals no input, stands for one too large to copy.
  std::vector<std::pair<int, Tensor>> elements;
  absl::InlinedVector<ValueType, 1> output_types;
  Kernel::Function run;
};

// The plans that one frame has made for one step. Only the latest few are kept.
class StepPlans {
 public:
  // The plan that was used last, if it serves `inputs`.
  const StepPlan* Current(absl::Span<const Tensor* const> inputs) const {
    return current_ != nullptr && current_->Serves(inputs) ? current_.get()
                                                           : nullptr;
  }
  // An earlier plan that serves them, or else a new one.
  absl::StatusOr<const StepPlan*> FindOrMake(
      const Step& step, absl::Span<const Tensor* const> inputs,
      int num_threads);

 private:
  std::unique_ptr<StepPlan> current_;
  // The least recently used is first.
  std::vector<std::unique_ptr<StepPlan>> earlier_;
};

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_EXECUTION_STEP_PLANS_H_
