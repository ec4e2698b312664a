#ifndef OPFORGE_GRAPH_KERNEL_H_
#define OPFORGE_GRAPH_KERNEL_H_

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "graph/base/allocator.h"
#include "graph/base/thread_pool.h"
#include "graph/ir/node.h"
#include "graph/specs/attr_value.h"
#include "graph/specs/op_domain.h"
#include "graph/status.h"
#include "graph/tensors/dense_tensor.h"
#include "graph/tensors/type_set.h"
#include "graph/tensors/value_type.h"

namespace opforge {

// What a kernel may use besides its inputs.
struct KernelResources {
  Allocator* allocator = &Allocator::Default();
  ThreadPool* threads = &ThreadPool::Inline();
  // Empty, or for each input whether nothing reads it after this node.
  // KernelContext::ReuseInput clears the flag of one that it gives away.
  absl::Span<bool> spare_inputs;
  // Empty, or for each output null or memory that Allocate uses if it fits.
  absl::Span<const Tensor* const> output_buffers;
};

// All that a kernel sees. The op's spec and shape rule have accepted the inputs
// already, so what is left to check is their elements. Inputs and outputs go by
// flat position; node().InputRange() finds a dynamic port.
class KernelContext {
 public:
  // An input is null where it is left out. `output_types` are the shape rule's.
  KernelContext(const Node& node, absl::Span<const Tensor* const> inputs,
                absl::Span<const ValueType> output_types,
                absl::Span<Tensor> outputs, const KernelResources& resources)
      : node_(node),
        inputs_(inputs),
        output_types_(output_types),
        outputs_(outputs),
        resources_(resources) {}

  const Node& node() const { return node_; }
  int version() const { return node_.op().version; }
  const AttrValue& attr(absl::string_view name) const {
    return node_.attr(name);
  }
  Allocator& allocator() const { return *resources_.allocator; }
  ThreadPool& threads() const { return *resources_.threads; }

  int num_inputs() const { return static_cast<int>(inputs_.size()); }
  bool has_input(int index) const {
    return index < num_inputs() && inputs_[index] != nullptr;
  }
  // Only where has_input().
  const Tensor& input(int index) const { return *inputs_[index]; }

  int num_outputs() const { return static_cast<int>(outputs_.size()); }
  // Its shape is static, except for sizes that depend on the data.
  const ValueType& output_type(int index) const { return output_types_[index]; }

  // Allocates an output of the rule's shape, for the kernel to fill.
  absl::StatusOr<Tensor*> Allocate(int index);
  // The same, where the shape depends on the data.
  absl::StatusOr<Tensor*> Allocate(int index, absl::Span<const int64_t> dims);
  // Makes an input's buffer, with its elements, an output of the rule's shape,
  // for the kernel to update in place. input() goes on showing that buffer.
  // Null unless the input may be overwritten and has the output's type and
  // size. Check the data before the first write: a failure must leave it as it
  // was.
  Tensor* ReuseInput(int input_index, int output_index);
  // Gives an output that exists already, such as an input reshaped.
  void SetOutput(int index, Tensor tensor) {
    outputs_[index] = std::move(tensor);
  }

 private:
  const Node& node_;
  absl::Span<const Tensor* const> inputs_;
  absl::Span<const ValueType> output_types_;
  absl::Span<Tensor> outputs_;
  const KernelResources& resources_;
};

// One way to compute an op, and when to use it. Of the kernels that apply, the
// one of highest priority runs; on a tie, the one registered last.
struct Kernel {
  using Function = std::function<absl::Status(KernelContext&)>;
  // Asked once, when the kernel is chosen, so shapes may still be symbolic.
  using Predicate = std::function<bool(
      const Node& node, absl::Span<const ValueType* const> inputs)>;

  // The plain kernels that tuned ones are tested against.
  static constexpr int kReferencePriority = -100;

  // `name` tells it from the op's other kernels.
  Kernel(std::string name, Function run);

  // Only where this port, an input or else an output, has one of `types`.
  Kernel& Types(const char* port, const TypeSet& types);
  Kernel& When(Predicate condition);
  Kernel& Priority(int value);
  // Promises that its outputs depend on its inputs alone, so that it may run
  // ahead of time on constants. Built-in kernels all are.
  Kernel& Pure();
  // Promises that it only copies elements from these input ports to its
  // outputs, or writes zeros, and takes int64 there. Inference then runs it on
  // symbolic elements.
  Kernel& Moves(std::initializer_list<const char*> ports);

  std::string name;
  Function run;
  std::vector<std::pair<std::string, TypeSet>> port_types;
  Predicate predicate;
  int priority = 0;
  bool pure = false;
  std::vector<std::string> moved_ports;
};

// What REG_KERNEL expands to.
struct KernelRegistrar {
  KernelRegistrar(const OpDomain& domain, const char* op, const Kernel& kernel);
};

}  // namespace opforge

// Registers a kernel for an op in the domain of the enclosing namespace:
//   REG_KERNEL(Abs, Kernel("simd", RunAbs).Types("X", {DT_FLOAT}).Priority(1));
#define REG_KERNEL(op, ...)                               \
  static const ::opforge::KernelRegistrar OPFORGE_CONCAT( \
      kOpforgeKernel, __COUNTER__)(kOpforgeDomain, #op, __VA_ARGS__)

#endif  // OPFORGE_GRAPH_KERNEL_H_
