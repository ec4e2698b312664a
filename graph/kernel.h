#ifndef OPFORGE_GRAPH_KERNEL_H_
#define OPFORGE_GRAPH_KERNEL_H_

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "graph/base/allocator.h"
#include "graph/base/thread_pool.h"
#include "graph/evaluation/input_set.h"
#include "graph/evaluation/mistakes.h"
#include "graph/evaluation/named_ports.h"
#include "graph/ir/node.h"
#include "graph/specs/attr_value.h"
#include "graph/specs/op_domain.h"
#include "graph/status.h"
#include "graph/tensors/dense_tensor.h"
#include "graph/tensors/type_set.h"
#include "graph/tensors/value_type.h"

#pragma GCC visibility push(default)

namespace opforge {

// Runs the subgraphs of one node, for its kernel.
class SubgraphRunner {
 public:
  virtual ~SubgraphRunner() = default;

  // See KernelContext::RunSubgraph.
  virtual absl::Status Run(int index, absl::Span<Tensor> inputs,
                           absl::Span<Tensor> outputs) = 0;
};

// Memory that some outputs must end up in, such as a caller's own buffers. An
// output that is written there at once need not be copied.
class OutputPlaces {
 public:
  virtual ~OutputPlaces() = default;

  // Whether the output at `index` may have a place.
  virtual bool Has(int index) const = 0;
  // Its place under `dims`, or an empty Tensor if it has none that fits.
  virtual absl::StatusOr<Tensor> Take(int index, DataType dtype,
                                      absl::Span<const int64_t> dims) = 0;
};

// What a kernel may use besides its inputs.
struct KernelResources {
  Allocator* allocator = &Allocator::Default();
  ThreadPool* threads = &ThreadPool::Inline();
  // Empty, or for each input whether nothing reads it after this node.
  // KernelContext::ReuseInput clears the flag of one that it gives away.
  absl::Span<bool> spare_inputs;
  // If set, Allocate tries these first.
  OutputPlaces* output_places = nullptr;
  // Null outside a Session.
  SubgraphRunner* subgraphs = nullptr;
  // If set, Allocate uses it in place of `allocator`. Only the kernel's own
  // thread may.
  Allocator* output_allocator = nullptr;
};

// All that a kernel sees. The op's spec and shape rule have accepted the inputs
// already, so what is left to check is their elements.
//
// A port is found by its name, as in `input("indices")`. An attribute that
// became an input in a later version reads as that input. Flat positions serve
// for the instances of a dynamic port, which node().InputRange() finds.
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
        resources_(resources),
        threads_(*resources.threads) {}

  // The same call, for a kernel whose own shape rule gave other output types.
  KernelContext WithOutputTypes(absl::Span<const ValueType> types) const {
    return {node_, inputs_, types, outputs_, resources_};
  }

  const Node& node() const { return node_; }
  int version() const { return node_.op().version; }
  const AttrValue& attr(absl::string_view name) const {
    return node_.attr(name);
  }
  Allocator& allocator() const { return *resources_.allocator; }
  ThreadPool& threads() const { return threads_; }

  absl::Span<const Tensor* const> inputs() const { return inputs_; }
  int num_inputs() const { return static_cast<int>(inputs_.size()); }
  bool has_input(int index) const {
    return index < num_inputs() && inputs_[index] != nullptr;
  }
  // Only where has_input().
  const Tensor& input(int index) const { return *inputs_[index]; }

  int num_outputs() const { return static_cast<int>(outputs_.size()); }
  absl::Span<const ValueType> output_types() const { return output_types_; }
  // Its shape is static, except for sizes that depend on the data.
  const ValueType& output_type(int index) const { return output_types_[index]; }

  // See KernelResources.
  OutputPlaces* output_places() const { return resources_.output_places; }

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
  // An input to keep or to pass on. If nothing else needs it, it is moved out,
  // so that it can still be updated in place, and input() no longer shows it.
  Tensor TakeInput(int index);

  // Runs the subgraph at `index` in node().subgraphs(), for a kernel that says
  // RunsSubgraphs(). It takes the tensors out of `inputs`, and fills `outputs`.
  // Each has one entry for each of the subgraph's own.
  absl::Status RunSubgraph(int index, absl::Span<Tensor> inputs,
                           absl::Span<Tensor> outputs) const;

  // The same, by name.
  bool has_input(PortName name) const {
    return has_input(node_.InputIndex(name)) ||
           node_.attr_input(name) != nullptr;
  }
  const Tensor& input(PortName name) const {
    const int index = node_.InputIndex(name);
    return has_input(index) ? input(index)
                            : RequireAttrInput(node_, name).tensor;
  }
  bool has_output(PortName name) const { return node_.output(name) != nullptr; }
  const ValueType& output_type(PortName name) const {
    return output_type(RequireOutput(node_, name));
  }
  absl::StatusOr<Tensor*> Allocate(PortName name) {
    return Allocate(RequireOutput(node_, name));
  }
  absl::StatusOr<Tensor*> Allocate(PortName name,
                                   absl::Span<const int64_t> dims) {
    return Allocate(RequireOutput(node_, name), dims);
  }
  Tensor* ReuseInput(PortName input_name, PortName output_name) {
    const int index = node_.InputIndex(input_name);
    if (!has_input(index)) return nullptr;
    return ReuseInput(index, RequireOutput(node_, output_name));
  }
  void SetOutput(PortName name, Tensor tensor) {
    SetOutput(RequireOutput(node_, name), std::move(tensor));
  }

 private:
  const Node& node_;
  absl::Span<const Tensor* const> inputs_;
  absl::Span<const ValueType> output_types_;
  absl::Span<Tensor> outputs_;
  const KernelResources& resources_;
  mutable MistakeCarryingPool threads_;
};

// What a kernel's prepare step sees: the node, and the types and shapes of its
// inputs and outputs. The function that it returns is called for every run in
// which these stay the same.
class PrepareContext {
 public:
  // What outlives one preparation of a node.
  struct Shared {
    // For each input, whether it is the same tensor in every run.
    absl::InlinedVector<bool, 4> constant_inputs;
    std::once_flag made_once;
    std::shared_ptr<const void> made;
  };

  // `shared` is null where the node runs only once.
  PrepareContext(const Node& node, absl::Span<const Tensor* const> inputs,
                 absl::Span<const ValueType> output_types, int num_threads,
                 Shared* shared = nullptr)
      : node_(node),
        inputs_(inputs),
        output_types_(output_types),
        num_threads_(num_threads),
        shared_(shared) {}

  const Node& node() const { return node_; }
  int version() const { return node_.op().version; }
  const AttrValue& attr(absl::string_view name) const {
    return node_.attr(name);
  }
  // Of the pool that the runs will have.
  int num_threads() const { return num_threads_; }

  int num_inputs() const { return static_cast<int>(inputs_.size()); }
  bool has_input(int index) const {
    return index < num_inputs() && inputs_[index] != nullptr;
  }
  DataType dtype(int index) const { return inputs_[index]->dtype(); }
  absl::Span<const int64_t> dims(int index) const {
    return inputs_[index]->dims();
  }
  // For a small input that steers the kernel, such as a list of axes. The node
  // is then prepared again whenever these elements change.
  const Tensor& elements(int index) {
    read_.Add(index);
    return *inputs_[index];
  }
  // The input if it is the same in every run, as weights are, or else null.
  const Tensor* constant(int index) const {
    return shared_ != nullptr && shared_->constant_inputs[index]
               ? inputs_[index]
               : nullptr;
  }
  // For work that depends on attributes and constant() inputs alone, such as
  // packing weights. `make` returns a T, and is called once for the node.
  template <typename T, typename Make>
  std::shared_ptr<const T> Once(Make make) {
    if (shared_ == nullptr) return std::make_shared<const T>(make());
    std::call_once(shared_->made_once,
                   [&] { shared_->made = std::make_shared<const T>(make()); });
    return std::static_pointer_cast<const T>(shared_->made);
  }

  int num_outputs() const { return static_cast<int>(output_types_.size()); }
  // Its shape is static, except for sizes that depend on the data.
  const ValueType& output_type(int index) const { return output_types_[index]; }

  // The same, by name.
  bool has_input(PortName name) const {
    return has_input(node_.InputIndex(name)) ||
           node_.attr_input(name) != nullptr;
  }
  DataType dtype(PortName name) const { return Find(name).dtype(); }
  absl::Span<const int64_t> dims(PortName name) const {
    return Find(name).dims();
  }
  const Tensor& elements(PortName name) {
    const int index = node_.InputIndex(name);
    return has_input(index) ? elements(index) : Find(name);
  }
  const Tensor* constant(PortName name) const {
    const int index = node_.InputIndex(name);
    return has_input(index) ? constant(index) : node_.constant(name);
  }
  const ValueType& output_type(PortName name) const {
    return output_type(RequireOutput(node_, name));
  }

  // The inputs whose elements() were asked for.
  InputSet read() const { return read_; }

 private:
  const Tensor& Find(PortName name) const {
    const int index = node_.InputIndex(name);
    return has_input(index) ? *inputs_[index]
                            : RequireAttrInput(node_, name).tensor;
  }

  const Node& node_;
  absl::Span<const Tensor* const> inputs_;
  absl::Span<const ValueType> output_types_;
  int num_threads_;
  Shared* shared_;
  InputSet read_;
};

// One way to compute an op, and when to use it. Of the kernels that apply, the
// one of highest priority runs; on a tie, the one registered last.
struct Kernel {
  using Function = std::function<absl::Status(KernelContext&)>;
  // Does what depends only on shapes and attributes, and gives the function
  // that does the rest. One thread at a time calls that function.
  using Prepare = std::function<absl::StatusOr<Function>(PrepareContext&)>;
  // Asked once, when the kernel is chosen, so shapes may still be symbolic.
  using Predicate = std::function<bool(
      const Node& node, absl::Span<const ValueType* const> inputs)>;

  // The plain kernels that tuned ones are tested against.
  static constexpr int kReferencePriority = -100;

  // `name` tells it from the op's other kernels.
  Kernel(std::string name, Function run);
  // The same, for a kernel with a prepare step.
  static Kernel Prepared(std::string name, Prepare prepare);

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
  // Says that it calls KernelContext::RunSubgraph, so that a Session plans the
  // node's subgraphs too.
  Kernel& RunsSubgraphs();
  // Promises that, whenever ReuseInput allows, it updates the target of its
  // op's row rule in place and touches only the rows that its indices name.
  Kernel& UpdatesInPlace();

  std::string name;
  // Prepares too, if the kernel has that step.
  Function run;
  Prepare prepare;
  std::vector<std::pair<std::string, TypeSet>> port_types;
  Predicate predicate;
  int priority = 0;
  bool pure = false;
  bool runs_subgraphs = false;
  bool updates_in_place = false;
  // Whether it is one of opforge's own.
  bool is_builtin = false;
  std::vector<std::string> moved_ports;
};

// What REG_KERNEL expands to.
struct KernelRegistrar {
  KernelRegistrar(const OpDomain& domain, const char* op, const Kernel& kernel);
};

}  // namespace opforge

#pragma GCC visibility pop

// Registers a kernel for an op in the domain of the enclosing namespace:
//   REG_KERNEL(Abs, Kernel("simd", RunAbs).Types("X", {DT_FLOAT}).Priority(1));
#define REG_KERNEL(op, ...)                               \
  static const ::opforge::KernelRegistrar OPFORGE_CONCAT( \
      kOpforgeKernel, __COUNTER__)(kOpforgeDomain, #op, __VA_ARGS__)

#endif  // OPFORGE_GRAPH_KERNEL_H_
