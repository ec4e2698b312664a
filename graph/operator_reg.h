#ifndef OPFORGE_GRAPH_OPERATOR_REG_H_
#define OPFORGE_GRAPH_OPERATOR_REG_H_

// REG_OP and its clauses; see docs/declaring-ops.md.
//
// A declaration becomes a class. Each port or attribute closes the function
// that the clause before it opened, adds its typed methods, and opens the next.
// Those functions are all inlined into one that is local to the source file, so
// two different declarations of an op reach the registry, which reports them,
// where the linker would have kept one in silence.

#include "graph/attr_value.h"
#include "graph/op_domain.h"
#include "graph/op_spec.h"
#include "graph/source_location.h"

namespace opforge {

// What OP_END_FACTORY_REG expands to.
struct OpRegistrar {
  OpRegistrar(const OpDomain& domain, const char* name,
              void (*declare)(OpSpecBuilder&), const char* file, int line);
};

}  // namespace opforge

// NOLINTBEGIN(bugprone-macro-parentheses)
#define OPFORGE_OPEN_CLAUSE(function) \
  [[gnu::always_inline]] static void function(::opforge::OpSpecBuilder& spec) {
// Ends the open function with `call`, and opens the one named `next`.
#define OPFORGE_NEXT_CLAUSE(next, call) \
  call;                                 \
  next(spec);                           \
  }                                     \
  OPFORGE_OPEN_CLAUSE(next) spec

#define REG_OP(name) \
  namespace op {     \
  class name {       \
   public:           \
    OPFORGE_OPEN_CLAUSE(Declare) spec

#define OP_END_FACTORY_REG(name)                                             \
  Done();                                                                    \
  }                                                                          \
  }                                                                          \
  ;                                                                          \
  static const ::opforge::OpRegistrar kRegistrarOf##name(                    \
      kOpforgeDomain, #name,                                                 \
      [](::opforge::OpSpecBuilder& spec) { name::Declare(spec); }, __FILE__, \
      __LINE__);                                                             \
  }

#define OPFORGE_TEXT(...) #__VA_ARGS__

#define INPUT(name, ...)                   \
  OPFORGE_NEXT_CLAUSE(DeclareInput_##name, \
                      Input(#name, OPFORGE_TEXT(__VA_ARGS__)))
#define OPTIONAL_INPUT(name, ...) \
  OPFORGE_NEXT_CLAUSE(            \
      DeclareInput_##name,        \
      Input(#name, OPFORGE_TEXT(__VA_ARGS__), ::opforge::Arity::kOptional))
#define DYNAMIC_INPUT(name, ...) \
  OPFORGE_NEXT_CLAUSE(           \
      DeclareInput_##name,       \
      Input(#name, OPFORGE_TEXT(__VA_ARGS__), ::opforge::Arity::kDynamic))
#define OUTPUT(name, ...)                   \
  OPFORGE_NEXT_CLAUSE(DeclareOutput_##name, \
                      Output(#name, OPFORGE_TEXT(__VA_ARGS__)))
#define OPTIONAL_OUTPUT(name, ...) \
  OPFORGE_NEXT_CLAUSE(             \
      DeclareOutput_##name,        \
      Output(#name, OPFORGE_TEXT(__VA_ARGS__), ::opforge::Arity::kOptional))
#define DYNAMIC_OUTPUT(name, ...) \
  OPFORGE_NEXT_CLAUSE(            \
      DeclareOutput_##name,       \
      Output(#name, OPFORGE_TEXT(__VA_ARGS__), ::opforge::Arity::kDynamic))
#define ATTR(name, kind, ...) \
  OPFORGE_NEXT_CLAUSE(        \
      DeclareAttr_##name,     \
      Attr(#name, ::opforge::AttrValue::Of##kind(__VA_ARGS__)))
#define REQUIRED_ATTR(name, kind)         \
  OPFORGE_NEXT_CLAUSE(DeclareAttr_##name, \
                      RequiredAttr(#name, ::opforge::AttrKind::k##kind))
#define OPTIONAL_ATTR(name, kind)         \
  OPFORGE_NEXT_CLAUSE(DeclareAttr_##name, \
                      OptionalAttr(#name, ::opforge::AttrKind::k##kind))
#define GRAPH(name) OPFORGE_NEXT_CLAUSE(DeclareGraph_##name, Subgraph(#name))
#define DYNAMIC_GRAPH(name) \
  OPFORGE_NEXT_CLAUSE(DeclareGraph_##name, Subgraph(#name, true))
// NOLINTEND(bugprone-macro-parentheses)

// These add no methods. OpSpecBuilder says what each means.
#define DATATYPE(name, ...) TypeVariable(#name, __VA_ARGS__)
#define SINCE(version) Since(version)
#define DOC(text) Doc(text)
#define EXAMPLE(text) Example(text)
#define DEPRECATED_IN(...) Deprecated(__VA_ARGS__)
#define SHAPE(text) Equation(text)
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
#define FROM_ATTR(attr) FromAttr(#attr)
#define OR_LIKE(variable) OrLike(#variable)
#define OR_TYPE(type) OrType(type)

#endif  // OPFORGE_GRAPH_OPERATOR_REG_H_
