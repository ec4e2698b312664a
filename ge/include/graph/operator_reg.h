#ifndef OPFORGE_GE_INCLUDE_GRAPH_OPERATOR_REG_H_
#define OPFORGE_GE_INCLUDE_GRAPH_OPERATOR_REG_H_

// REG_OP and its clauses; see docs/declaring-ops.md.
//
// A declaration becomes a class. Each port or attribute closes the function
// that the clause before it opened, adds its typed methods, and opens the next.
// Those functions are all inlined into one that is local to the source file, so
// two different declarations of an op reach the registry, which reports them,
// where the linker would have kept one in silence.
//
// A source file may hold ten thousand clauses, so a method is one call, and a
// clause makes no object that needs destroying. Names may be keywords, and ops
// may be called Shape or Tensor: only paste or stringize a name, and qualify
// every type.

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
#include "graph/specs/op_domain.h"

namespace ge {
using Promote = opforge::Promote;
using TensorType = opforge::TensorType;
}  // namespace ge

namespace opforge {

// What OP_END_FACTORY_REG expands to.
struct OpRegistrar {
  OpRegistrar(const OpDomain& domain, const char* name,
              void (*declare)(OpSpecBuilder&), const char* file, int line);
};

// What ATTR expands to: one function for each kind, which adds the attribute
// with its default.
namespace attr_clause {
using Spec = OpSpecBuilder;
void AddInt(Spec& spec, const char* name, int64_t value);
void AddFloat(Spec& spec, const char* name, float value);
void AddBool(Spec& spec, const char* name, bool value);
void AddString(Spec& spec, const char* name, const char* value);
void AddString(Spec& spec, const char* name, const std::string& value);
void AddAscendString(Spec& spec, const char* name,
                     const ge::AscendString& value);
void AddType(Spec& spec, const char* name, DataType value);
void AddTensor(Spec& spec, const char* name, const Tensor& value);
void AddTensor(Spec& spec, const char* name, const ge::Tensor& value);
void AddBytes(Spec& spec, const char* name, absl::Span<const uint8_t> value);
void AddNamedAttrs(Spec& spec, const char* name, const NamedAttrs& value);
void AddValueType(Spec& spec, const char* name, const ValueType& value);
void AddListInt(Spec& spec, const char* name, absl::Span<const int64_t> value);
void AddListFloat(Spec& spec, const char* name, absl::Span<const float> value);
void AddListBool(Spec& spec, const char* name, const std::vector<bool>& value);
void AddListString(Spec& spec, const char* name,
                   absl::Span<const std::string> value);
void AddListAscendString(Spec& spec, const char* name,
                         const std::vector<ge::AscendString>& value);
void AddListType(Spec& spec, const char* name,
                 absl::Span<const DataType> value);
void AddListTensor(Spec& spec, const char* name,
                   const std::vector<ge::Tensor>& value);
void AddListListInt(Spec& spec, const char* name,
                    absl::Span<const std::vector<int64_t>> value);
void AddListNamedAttrs(Spec& spec, const char* name,
                       const std::vector<NamedAttrs>& value);
}  // namespace attr_clause

}  // namespace opforge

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

#define OPFORGE_TEXT(...) #__VA_ARGS__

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

// Strings and tensors come in several C++ types, so their kinds get two more
// methods. For any other kind, OPFORGE_SECOND picks OPFORGE_NO_METHODS.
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
#define OPFORGE_NO_METHODS(id, text)
// NOLINTBEGIN(readability-identifier-naming)
#define OPFORGE_KIND_OpString , OPFORGE_ANY_TYPE_METHODS
#define OPFORGE_KIND_OpAscendString , OPFORGE_ANY_TYPE_METHODS
#define OPFORGE_KIND_OpListString , OPFORGE_ANY_TYPE_METHODS
#define OPFORGE_KIND_OpListAscendString , OPFORGE_ANY_TYPE_METHODS
#define OPFORGE_KIND_OpTensor , OPFORGE_ANY_TYPE_METHODS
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

// These add no methods. OpSpecBuilder says what each means.
#define DATATYPE(name, ...) TypeVariable(#name, __VA_ARGS__)
#define SINCE(version) Since(version)
#define DOC(text) Doc(text)
#define EXAMPLE(text) Example(text)
#define DEPRECATED_IN(...) Deprecated(__VA_ARGS__)
#define SHAPE(text) Equation(text)
#define TRAITS(...) HasTraits(#__VA_ARGS__)
#define ADDED_IN(version) AddedIn(version)
#define REMOVED_IN(version) RemovedIn(version)
#define REQUIRED_BEFORE(version) RequiredBefore(version)
#define REQUIRED_SINCE(version) RequiredSince(version)
#define NAMED_BEFORE(version, name) NamedBefore(version, #name)
#define TYPES_BEFORE(version, ...) \
  TypesBefore(version, OPFORGE_TEXT(__VA_ARGS__))
#define AT_LEAST(count) AtLeast(count)
#define MIXED_TYPES() MixedTypes()
#define DEFAULT_BEFORE(version, kind, ...) \
  DefaultBefore(version, ::opforge::AttrValue::Of##kind(__VA_ARGS__))
#define NO_DEFAULT_BEFORE(version) \
  DefaultBefore(version, ::opforge::AttrValue())
#define ALLOWED(...) Allowed({__VA_ARGS__})
#define ALLOWED_SINCE(version, ...) Allowed({__VA_ARGS__}, version)
#define BECAME_INPUT(port, version) BecameInput(#port, version)
#define FROM_ATTR(attr) FromAttr(#attr)
#define OR_LIKE(variable) OrLike(#variable)
#define OR_TYPE(type) OrType(type)

#endif  // OPFORGE_GE_INCLUDE_GRAPH_OPERATOR_REG_H_
