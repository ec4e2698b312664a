#include "graph/kernel.h"

#include "graph/registry.h"

namespace opforge {

absl::StatusOr<Tensor*> KernelContext::Allocate(int index) {
  const Shape& shape = output_types_[index].shape;
  if (!shape.is_static()) {
    return Invalid("the shape rule leaves output ", index, " as ",
                   shape.ToString(), ", so the kernel must size it");
  }
  return Allocate(index, shape.ToSizes());
}

absl::StatusOr<Tensor*> KernelContext::Allocate(
    int index, absl::Span<const int64_t> dims) {
  if (OutputPlaces* places = output_places(); places && places->Has(index)) {
    OPFORGE_ASSIGN_OR_RETURN(
        outputs_[index], places->Take(index, output_types_[index].dtype, dims));
    if (outputs_[index].has_value()) return &outputs_[index];
  }
  Allocator& source = resources_.output_allocator != nullptr
                          ? *resources_.output_allocator
                          : allocator();
  OPFORGE_RETURN_IF_ERROR(
      outputs_[index].Renew(output_types_[index].dtype, dims, source));
  return &outputs_[index];
}

Tensor* KernelContext::ReuseInput(int input_index, int output_index) {
  const absl::Span<bool> spare = resources_.spare_inputs;
  if (spare.empty() || !spare[input_index]) return nullptr;
  const Tensor& source = input(input_index);
  const ValueType& type = output_types_[output_index];
  if (!source.is_exclusive() || source.dtype() != type.dtype ||
      !type.shape.is_static() ||
      type.shape.NumElements() != source.num_elements()) {
    return nullptr;
  }
  Tensor& output = outputs_[output_index];
  if (!output.Describe(type.dtype, type.shape.ToSizes()).ok()) return nullptr;
  output.form_ = Form::kTensor;
  output.is_view_ = false;
  output.data_ = source.data_;
  output.owner_ = source.owner_;
  spare[input_index] = false;
  return &output;
}

Tensor KernelContext::TakeInput(int index) {
  const absl::Span<bool> spare = resources_.spare_inputs;
  if (spare.empty() || !spare[index]) return input(index);
  return std::exchange(const_cast<Tensor&>(input(index)), Tensor());
}

absl::Status KernelContext::RunSubgraph(int index, absl::Span<Tensor> inputs,
                                        absl::Span<Tensor> outputs) const {
  if (resources_.subgraphs == nullptr) {
    return absl::UnimplementedError(
        "a subgraph runs only in a Session, for a kernel that says "
        "RunsSubgraphs()");
  }
  return resources_.subgraphs->Run(index, inputs, outputs);
}

Kernel::Kernel(std::string name, Function run)
    : name(std::move(name)), run(std::move(run)) {}

Kernel Kernel::Prepared(std::string name, Prepare prepare) {
  // A prepare step multiplies sizes before Allocate() could refuse them.
  prepare = [unchecked = std::move(prepare)](
                PrepareContext& context) -> absl::StatusOr<Function> {
    for (int i = 0; i < context.num_outputs(); ++i) {
      const Shape& shape = context.output_type(i).shape;
      if (!shape.is_static()) continue;
      OPFORGE_RETURN_IF_ERROR(CountElements(shape.ToSizes()).status());
    }
    return unchecked(context);
  };
  Kernel kernel(std::move(name), [prepare](KernelContext& context) {
    PrepareContext shapes(context.node(), context.inputs(),
                          context.output_types(),
                          context.threads().num_threads());
    const absl::StatusOr<Function> function = prepare(shapes);
    return function.ok() ? (*function)(context) : function.status();
  });
  kernel.prepare = std::move(prepare);
  return kernel;
}

Kernel& Kernel::Types(const char* port, const TypeSet& types) {
  port_types.emplace_back(port, types);
  return *this;
}

Kernel& Kernel::When(Predicate condition) {
  predicate = std::move(condition);
  return *this;
}

Kernel& Kernel::Priority(int value) {
  priority = value;
  return *this;
}

Kernel& Kernel::Moves(std::initializer_list<const char*> ports) {
  moved_ports.assign(ports.begin(), ports.end());
  return Pure();
}

Kernel& Kernel::RunsSubgraphs() {
  runs_subgraphs = true;
  return *this;
}

Kernel& Kernel::UpdatesInPlace() {
  updates_in_place = true;
  return *this;
}

Kernel& Kernel::Pure() {
  pure = true;
  return *this;
}

KernelRegistrar::KernelRegistrar(const OpDomain& domain, const char* op,
                                 const Kernel& kernel) {
  Kernel copy = kernel;
  copy.is_builtin = domain.layer == Layer::kBuiltin;
  copy.pure |= copy.is_builtin;
  Registry::Of(domain.layer).AddKernel(domain.name, op, std::move(copy));
}

}  // namespace opforge
