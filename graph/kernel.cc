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
  OPFORGE_ASSIGN_OR_RETURN(
      outputs_[index],
      Tensor::Allocate(output_types_[index].dtype, dims, allocator()));
  return &outputs_[index];
}

Kernel::Kernel(std::string name, Function run)
    : name(std::move(name)), run(std::move(run)) {}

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
  return *this;
}

KernelRegistrar::KernelRegistrar(const OpDomain& domain, const char* op,
                                 const Kernel& kernel) {
  Registry::Of(domain.layer).AddKernel(domain.name, op, kernel);
}

}  // namespace opforge
