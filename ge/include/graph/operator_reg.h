#ifndef OPFORGE_GE_INCLUDE_GRAPH_OPERATOR_REG_H_
#define OPFORGE_GE_INCLUDE_GRAPH_OPERATOR_REG_H_

// REG_OP, and the clauses that declare ports, attributes and subgraphs. The
// other clauses are in graph/specs/clauses.h. See docs/declaring-ops.md.
//
// A declaration does two things: it fills in a spec, and it becomes a class
// with typed methods. The macros do both by opening and closing each other's
// braces. `REG_OP(Relu).INPUT(x, "T").OP_END_FACTORY_REG(Relu)` is roughly:
//
//   class Relu : public ge::Operator {
//     static void OpforgeDeclare(OpSpecBuilder& spec) {
//       spec.Input("x", "T");
//       DeclareInput_x(spec);
//     }
//     Relu& set_input_x(const ge::Operator& source);
//     static void DeclareInput_x(OpSpecBuilder& spec) { spec.Done(); }
//   };
//
// The chain of static functions is inlined into one function that is local to
// the source file. If two files declare an op differently, both declarations
// therefore reach the registry, which reports the clash. Otherwise the linker
// would silently keep one of them.
//
// Three rules hold for anyone who edits these macros:
// - One source file may hold ten thousand clauses. To keep it quick to compile,
//   each method is a single call, and no clause makes an object that needs
//   destroying.
// - A port may be named after a keyword, such as `new`. So a name is only ever
//   pasted or made into a string.
// - An op may be called Shape or Tensor. So every type is fully qualified.

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "graph/base/source_location.h"
#include "graph/graph.h"
#include "graph/infer_func_reg.h"
#include "graph/op_spec.h"
#include "graph/operator.h"
#include "graph/operator_factory.h"
#include "graph/specs/attr_value.h"
#include "graph/specs/clauses.h"
#include "graph/specs/op_domain.h"

#pragma GCC visibility push(default)

namespace ge {
using Promote = opforge::Promote;
using TensorType = opforge::TensorType;
}  // namespace ge

// The attribute defaults that have one of GraphEngine's types.
namespace opforge::attr_clause {
void AddAscendString(Spec& spec, const char* name,
                     const ge::AscendString& value);
void AddTensor(Spec& spec, const char* name, const ge::Tensor& value);
void AddListAscendString(Spec& spec, const char* name,
                         const std::vector<ge::AscendString>& value);
void AddListTensor(Spec& spec, const char* name,
                   const std::vector<ge::Tensor>& value);
}  // namespace opforge::attr_clause

#pragma GCC visibility pop

// NOLINTBEGIN(bugprone-macro-parentheses)
#define OPFORGE_OPEN_CLAUSE(function) \
  [[gnu::always_inline]] static void function(::opforge::OpSpecBuilder& spec) {
// Ends the open function with `call`, adds `methods` to the class, and opens
// the function named `next`.
#define OPFORGE_NEXT_CLAUSE(next, call, ...) \
  call;                                      \
  next(spec);                                \
  }                                          \
  __VA_ARGS__                                \
  OPFORGE_OPEN_CLAUSE(next) spec

#define REG_OP(type)                                                 \
  namespace op {                                                     \
  class type : public ::ge::Operator {                               \
    using OpforgeSelf = type;                                        \
                                                                     \
   public:                                                           \
    explicit type(const ::ge::NameArg& name = ::ge::NameArg::None()) \
        : ::ge::Operator(name, kOpforgeDomain, #type) {}             \
    OPFORGE_OPEN_CLAUSE(OpforgeDeclare) spec

#define OP_END_FACTORY_REG(type)                                        \
  Done();                                                               \
  }                                                                     \
  }                                                                     \
  ;                                                                     \
  static void OpforgeDeclare##type(::opforge::OpSpecBuilder& spec) {    \
    type::OpforgeDeclare(spec);                                         \
  }                                                                     \
  static const ::opforge::OpRegistrar kRegistrarOf##type(               \
      kOpforgeDomain, #type, OpforgeDeclare##type, __FILE__, __LINE__); \
  }

// In the next macros, `id` is a name with an underscore pasted before it, which
// keeps it from being expanded, and `text` is the name in quotes.

#define OPFORGE_INPUT(id, text, types, arity)                               \
  OPFORGE_NEXT_CLAUSE(                                                      \
      DeclareInput##id, Input(text, types, ::opforge::Arity::arity),        \
      static ::std::string name_in##id() {                                  \
        return NameOf(text);                                                \
      } OpforgeSelf& set_input##id(const ::ge::Operator& source,            \
                                   const ::ge::PortArg& output =            \
                                       ::ge::PortArg::Only()) {             \
        Connect(text, 0, source, output);                                   \
        return *this;                                                       \
      } OpforgeSelf& set_input##id##_by_name(const ::ge::Operator& source,  \
                                             const ::ge::PortArg& output) { \
        return set_input##id(source, output);                               \
      } ::ge::TensorDesc get_input_desc##id()                               \
          const { return InputDescOf(text); } ::ge::graphStatus             \
              update_input_desc##id(const ::ge::TensorDesc& desc) {         \
                return DescribeInput(text, desc);                           \
              })

#define OPFORGE_OUTPUT(id, text, types, arity)                         \
  OPFORGE_NEXT_CLAUSE(                                                 \
      DeclareOutput##id, Output(text, types, ::opforge::Arity::arity), \
      static ::std::string name_out##id() {                            \
        return NameOf(text);                                           \
      } ::ge::TensorDesc get_output_desc##id()                         \
          const { return OutputDescOf(text); } ::ge::graphStatus       \
              update_output_desc##id(const ::ge::TensorDesc& desc) {   \
                return DescribeOutput(text, desc);                     \
              })

// Instances always take the port's declared place, so the arguments that ask
// GraphEngine for another are ignored.
#define OPFORGE_DYNAMIC_METHODS(side, Side, id, text)                       \
  OpforgeSelf& create_dynamic_##side##id(                                   \
      uint32_t count, bool = true,                                          \
      ::opforge::SourceLocation where =                                     \
          ::opforge::SourceLocation::Current()) {                           \
    Dynamic##Side##Register({text, where}, count);                          \
    return *this;                                                           \
  }                                                                         \
  ::ge::TensorDesc get_dynamic_##side##_desc##id(uint32_t instance) const { \
    return GetDynamic##Side##Desc(text, instance);                          \
  }                                                                         \
  ::ge::graphStatus update_dynamic_##side##_desc##id(                       \
      uint32_t instance, const ::ge::TensorDesc& desc) {                    \
    return UpdateDynamic##Side##Desc(text, instance, desc);                 \
  }

#define OPFORGE_DYNAMIC_INPUT(id, text, types)                               \
  OPFORGE_NEXT_CLAUSE(                                                       \
      DeclareInput##id, Input(text, types, ::opforge::Arity::kDynamic),      \
      OPFORGE_DYNAMIC_METHODS(input, Input, id, text)                        \
          OpforgeSelf& create_dynamic_input_byindex##id(uint32_t count,      \
                                                        size_t) {            \
            return create_dynamic_input##id(count);                          \
          } OpforgeSelf& set_dynamic_input##id(uint32_t instance,            \
                                               const ::ge::Operator& source, \
                                               const ::ge::PortArg& output = \
                                                   ::ge::PortArg::Only()) {  \
            Connect(text, instance, source, output);                         \
            return *this;                                                    \
          })

// Strings and tensors come in several C++ types, so attributes of those kinds
// get a template setter and getter as well. For these kinds, OPFORGE_KIND_*
// puts OPFORGE_ANY_TYPE_METHODS in second place in a list. For any other kind
// that macro is not defined, and OPFORGE_NO_METHODS stays second.
#define OPFORGE_ANY_TYPE_METHODS(id, text)         \
  template <typename T>                            \
  OpforgeSelf& set_attr##id(const T& value) {      \
    SetAttr(text, value);                          \
    return *this;                                  \
  }                                                \
  template <typename T>                            \
  ::ge::graphStatus get_attr##id(T& value) const { \
    return GetAttr(text, value);                   \
  }
// Programs also give a type as its number.
#define OPFORGE_TYPE_NUMBER_METHODS(id, text)         \
  OpforgeSelf& set_attr##id(int32_t number) {         \
    return set_attr##id(static_cast<OpType>(number)); \
  }
#define OPFORGE_NO_METHODS(id, text)
// NOLINTBEGIN(readability-identifier-naming)
#define OPFORGE_KIND_OpString , OPFORGE_ANY_TYPE_METHODS
#define OPFORGE_KIND_OpAscendString , OPFORGE_ANY_TYPE_METHODS
#define OPFORGE_KIND_OpListString , OPFORGE_ANY_TYPE_METHODS
#define OPFORGE_KIND_OpListAscendString , OPFORGE_ANY_TYPE_METHODS
#define OPFORGE_KIND_OpTensor , OPFORGE_ANY_TYPE_METHODS
#define OPFORGE_KIND_OpType , OPFORGE_TYPE_NUMBER_METHODS
// NOLINTEND(readability-identifier-naming)
#define OPFORGE_SECOND(...) OPFORGE_SECOND_OF(__VA_ARGS__)
#define OPFORGE_SECOND_OF(first, second, ...) second

#define OPFORGE_ATTR(id, text, Type, call)             \
  OPFORGE_NEXT_CLAUSE(                                 \
      DeclareAttr##id, call,                           \
      static ::std::string name_attr##id() {           \
        return NameOf(text);                           \
      } OpforgeSelf& set_attr##id(const Type& value) { \
        StoreAttr(text, value);                        \
        return *this;                                  \
      } Type get_attr##id() const {                    \
        return LoadAttr<Type>(text);                   \
      } OPFORGE_SECOND(OPFORGE_KIND_##Type, OPFORGE_NO_METHODS, )(id, text))

#define INPUT(name, ...) \
  OPFORGE_INPUT(_##name, #name, OPFORGE_TEXT(__VA_ARGS__), kSingle)
#define OPTIONAL_INPUT(name, ...) \
  OPFORGE_INPUT(_##name, #name, OPFORGE_TEXT(__VA_ARGS__), kOptional)
#define DYNAMIC_INPUT(name, ...) \
  OPFORGE_DYNAMIC_INPUT(_##name, #name, OPFORGE_TEXT(__VA_ARGS__))
#define OUTPUT(name, ...) \
  OPFORGE_OUTPUT(_##name, #name, OPFORGE_TEXT(__VA_ARGS__), kSingle)
#define OPTIONAL_OUTPUT(name, ...) \
  OPFORGE_OUTPUT(_##name, #name, OPFORGE_TEXT(__VA_ARGS__), kOptional)
#define DYNAMIC_OUTPUT(name, ...)                                           \
  OPFORGE_NEXT_CLAUSE(                                                      \
      DeclareOutput_##name,                                                 \
      Output(#name, OPFORGE_TEXT(__VA_ARGS__), ::opforge::Arity::kDynamic), \
      OPFORGE_DYNAMIC_METHODS(output, Output, _##name, #name))

#define ATTR(name, kind, ...)                    \
  OPFORGE_ATTR(_##name, #name, Op##kind, Done(); \
               ::opforge::attr_clause::Add##kind(spec, #name, __VA_ARGS__))
#define REQUIRED_ATTR(name, kind)        \
  OPFORGE_ATTR(_##name, #name, Op##kind, \
               RequiredAttr(#name, ::opforge::AttrKind::k##kind))
#define OPTIONAL_ATTR(name, kind)        \
  OPFORGE_ATTR(_##name, #name, Op##kind, \
               OptionalAttr(#name, ::opforge::AttrKind::k##kind))

#define GRAPH(name)                                                     \
  OPFORGE_NEXT_CLAUSE(                                                  \
      DeclareGraph_##name, Subgraph(#name),                             \
      static ::std::string name_graph_##name() {                        \
        return NameOf(#name);                                           \
      } OpforgeSelf&                                                    \
          set_subgraph_builder_##name(                                  \
              const ::ge::SubgraphBuilder& builder,                     \
              ::opforge::SourceLocation where =                         \
                  ::opforge::SourceLocation::Current()) {               \
            SetSubgraphBuilder({#name, where}, 0, builder);             \
            return *this;                                               \
          } ::ge::SubgraphBuilder get_subgraph_builder_##name() const { \
            return GetDynamicSubgraphBuilder(#name, 0);                 \
          } ::ge::Graph get_subgraph_##name()                           \
              const { return GetSubgraph(#name); })
#define OPTIONAL_GRAPH(name) GRAPH(name).REQUIRED_BEFORE(1)
#define DYNAMIC_GRAPH(name)                                                    \
  OPFORGE_NEXT_CLAUSE(                                                         \
      DeclareGraph_##name, Subgraph(#name, true),                              \
      static ::std::string name_graph_##name() {                               \
        return NameOf(#name);                                                  \
      } OpforgeSelf&                                                           \
          create_dynamic_subgraph_##name(                                      \
              uint32_t count, ::opforge::SourceLocation where =                \
                                  ::opforge::SourceLocation::Current()) {      \
            SubgraphCountRegister({#name, where}, count);                      \
            return *this;                                                      \
          } OpforgeSelf&                                                       \
              set_dynamic_subgraph_builder_##name(                             \
                  uint32_t instance, const ::ge::SubgraphBuilder& builder,     \
                  ::opforge::SourceLocation where =                            \
                      ::opforge::SourceLocation::Current()) {                  \
                SetSubgraphBuilder({#name, where}, instance, builder);         \
                return *this;                                                  \
              } ::ge::SubgraphBuilder                                          \
                  get_dynamic_subgraph_builder_##name(                         \
                      uint32_t instance) const {                               \
                    return GetDynamicSubgraphBuilder(#name, instance);         \
                  } ::ge::Graph get_dynamic_subgraph_##name(uint32_t instance) \
                      const { return GetDynamicSubgraph(#name, instance); })
// NOLINTEND(bugprone-macro-parentheses)

#endif  // OPFORGE_GE_INCLUDE_GRAPH_OPERATOR_REG_H_
