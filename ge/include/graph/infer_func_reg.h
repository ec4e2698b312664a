#ifndef OPFORGE_GE_INCLUDE_GRAPH_INFER_FUNC_REG_H_
#define OPFORGE_GE_INCLUDE_GRAPH_INFER_FUNC_REG_H_

// GraphEngine's classic shape functions, which read and write an Operator; see
// docs/graphengine.md. Their other style is in register/op_impl_registry.h.

#include <cstdint>
#include <functional>

#include "graph/operator.h"
#include "graph/specs/op_domain.h"
#include "graph/types.h"

#pragma GCC visibility push(default)

namespace ge {

using InferShapeFunc = std::function<graphStatus(Operator&)>;
using VerifyFunc = InferShapeFunc;

// What the *_FUNC_REG macros expand to.
struct InferFuncRegistrar {
  enum class Kind : uint8_t { kShape, kVerify, kFormat };
  InferFuncRegistrar(const opforge::OpDomain& domain, const char* op, Kind kind,
                     InferShapeFunc function);
};

// Wraps a function that takes an op's own class, such as op::Relu, so that it
// takes any Operator.
template <typename Typed, typename Function>
InferShapeFunc WithTypedOperator(Function function) {
  return [function](Operator& op) {
    Typed typed;
    static_cast<Operator&>(typed) = op;
    return function(typed);
  };
}

// Gives the output the type and shape of the input.
InferShapeFunc InferLikeInput(const char* input, const char* output);
// Gives the output the type of `first`, and the shape that the two inputs
// broadcast to.
InferShapeFunc InferBroadcast(const char* first, const char* second,
                              const char* output);

}  // namespace ge

#pragma GCC visibility pop

// NOLINTBEGIN(bugprone-macro-parentheses)
#define IMPLEMT_INFERFUNC(type, name) \
  static ::ge::graphStatus name([[maybe_unused]] op::type& op)
#define IMPLEMT_COMMON_INFERFUNC(name) \
  static ::ge::graphStatus name([[maybe_unused]] ::ge::Operator& op)
#define IMPLEMT_VERIFIER(type, name) \
  static ::ge::graphStatus name([[maybe_unused]] op::type& op)
#define IMPLEMT_INFERFORMAT_FUNC(type, name) IMPLEMT_INFERFUNC(type, name)

#define OPFORGE_FUNC_REG(type, kind, ...)                          \
  static const ::ge::InferFuncRegistrar kind##FunctionOf##type(    \
      kOpforgeDomain, #type, ::ge::InferFuncRegistrar::Kind::kind, \
      __VA_ARGS__)
#define OPFORGE_TYPED_FUNC_REG(type, kind, ...) \
  OPFORGE_FUNC_REG(type, kind, ::ge::WithTypedOperator<op::type>(__VA_ARGS__))
// NOLINTEND(bugprone-macro-parentheses)

#define COMMON_INFER_FUNC_REG(type, ...) \
  OPFORGE_FUNC_REG(type, kShape, __VA_ARGS__)
#define INFER_FUNC_REG(type, ...) \
  OPFORGE_TYPED_FUNC_REG(type, kShape, __VA_ARGS__)
#define VERIFY_FUNC_REG(type, ...) \
  OPFORGE_TYPED_FUNC_REG(type, kVerify, __VA_ARGS__)
#define INFER_FORMAT_FUNC_REG(type, ...) \
  OPFORGE_TYPED_FUNC_REG(type, kFormat, __VA_ARGS__)

#define ELMTWISE_INFER_SHAPEANDTYPE(input, output) \
  ::ge::InferLikeInput(input, output)
#define BROADCAST_INFER(first, second, output) \
  ::ge::InferBroadcast(first, second, output)

#endif  // OPFORGE_GE_INCLUDE_GRAPH_INFER_FUNC_REG_H_
