#ifndef OPFORGE_GE_INCLUDE_REGISTER_OP_IMPL_REGISTRY_H_
#define OPFORGE_GE_INCLUDE_REGISTER_OP_IMPL_REGISTRY_H_

// GraphEngine's current style of shape function; see docs/graphengine.md.
//   IMPL_OP_INFERSHAPE(Pad).InferShape(PadShape).InputsDataDependency({1});

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "exe_graph/runtime/infer_datatype_context.h"
#include "exe_graph/runtime/infer_shape_context.h"
#include "exe_graph/runtime/infer_shape_range_context.h"
#include "graph/specs/attr_value.h"
#include "graph/specs/op_domain.h"
#include "graph/status.h"
#include "graph/types.h"

#pragma GCC visibility push(default)

namespace gert {

class OpImplRegister {
 public:
  template <typename Context>
  using Function = ge::graphStatus (*)(Context*);

  OpImplRegister(const opforge::OpDomain& domain, const char* op)
      : domain_(domain), op_(op) {}

  OpImplRegister& InferShape(Function<InferShapeContext> function);
  OpImplRegister& InferDataType(Function<InferDataTypeContext> function);
  OpImplRegister& InferOutDataTypeSameWithFirstInput();
  // Says that the shape function needs the elements of these inputs, so it is
  // not called while they are unknown. It always gets those that are known.
  OpImplRegister& InputsDataDependency(std::initializer_list<int32_t> ports);
  // Says that only the kernel can size these outputs. The sizes that the shape
  // function gives them are ignored.
  OpImplRegister& OutputShapeDependOnCompute(
      std::initializer_list<int32_t> ports);

  // Private attributes are numbered after the declared ones, and always have
  // the value given here.
  OpImplRegister& PrivateAttr(const char* name);
  OpImplRegister& PrivateAttr(const char* name, int64_t value);
  OpImplRegister& PrivateAttr(const char* name, float value);
  OpImplRegister& PrivateAttr(const char* name, bool value);
  OpImplRegister& PrivateAttr(const char* name, const char* value);
  OpImplRegister& PrivateAttr(const char* name,
                              const std::vector<int64_t>& value);
  OpImplRegister& PrivateAttr(const char* name,
                              const std::vector<float>& value);

  // opforge neither tiles nor calls a range function.
  OpImplRegister& TilingInputsDataDependency(
      std::initializer_list<int32_t> /*ports*/) {
    return *this;
  }
  OpImplRegister& InferShapeRange(
      Function<InferShapeRangeContext> /*function*/) {
    return *this;
  }

 private:
  friend class OpImplRegistrar;
  OpImplRegister& AddPrivate(opforge::AttrValue value);

  opforge::OpDomain domain_;
  const char* op_;
  Function<InferShapeContext> shapes_ = nullptr;
  Function<InferDataTypeContext> types_ = nullptr;
  std::vector<int32_t> needed_ports_;
  std::vector<int32_t> computed_ports_;
  std::vector<opforge::AttrValue> private_attrs_;
};

// Registers the functions that the chain of calls has collected.
class OpImplRegistrar {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): the macro ends in `=`.
  OpImplRegistrar(const OpImplRegister& impl);

 private:
  static ge::graphStatus CallShapes(const OpImplRegister& impl,
                                    ge::ShapeCall& call);
};

}  // namespace gert

#pragma GCC visibility pop

#define IMPL_OP(type)                                                \
  static const ::gert::OpImplRegistrar OPFORGE_CONCAT(kOpforgeImpl,  \
                                                      __COUNTER__) = \
      ::gert::OpImplRegister(kOpforgeDomain, #type)
#define IMPL_OP_INFERSHAPE(type) IMPL_OP(type)

#endif  // OPFORGE_GE_INCLUDE_REGISTER_OP_IMPL_REGISTRY_H_
