#ifndef OPFORGE_GRAPH_SPECS_CLAUSES_H_
#define OPFORGE_GRAPH_SPECS_CLAUSES_H_

// The half of REG_OP that fills in a spec and registers it. The other half, in
// graph/operator_reg.h, makes a class for building graphs, and is the header to
// include. Registering an op calls only this half.

#include <cstdint>
#include <string>
#include <vector>

#include "graph/op_spec.h"
#include "graph/specs/attr_value.h"
#include "graph/specs/op_domain.h"

#pragma GCC visibility push(default)

namespace opforge {

// Registers a declaration. OP_END_FACTORY_REG makes one of these.
struct OpRegistrar {
  OpRegistrar(const OpDomain& domain, const char* name,
              void (*declare)(OpSpecBuilder&), const char* file, int line);
};

// ATTR calls one of these. Each adds an attribute of one kind, with its
// default.
namespace attr_clause {
using Spec = OpSpecBuilder;
void AddInt(Spec& spec, const char* name, int64_t value);
void AddFloat(Spec& spec, const char* name, float value);
void AddBool(Spec& spec, const char* name, bool value);
void AddString(Spec& spec, const char* name, const char* value);
void AddString(Spec& spec, const char* name, const std::string& value);
void AddType(Spec& spec, const char* name, DataType value);
void AddTensor(Spec& spec, const char* name, const Tensor& value);
void AddBytes(Spec& spec, const char* name, absl::Span<const uint8_t> value);
void AddNamedAttrs(Spec& spec, const char* name, const NamedAttrs& value);
void AddValueType(Spec& spec, const char* name, const ValueType& value);
void AddListInt(Spec& spec, const char* name, absl::Span<const int64_t> value);
void AddListFloat(Spec& spec, const char* name, absl::Span<const float> value);
void AddListBool(Spec& spec, const char* name, const std::vector<bool>& value);
void AddListString(Spec& spec, const char* name,
                   absl::Span<const std::string> value);
void AddListType(Spec& spec, const char* name,
                 absl::Span<const DataType> value);
void AddListListInt(Spec& spec, const char* name,
                    absl::Span<const std::vector<int64_t>> value);
void AddListNamedAttrs(Spec& spec, const char* name,
                       const std::vector<NamedAttrs>& value);
}  // namespace attr_clause

}  // namespace opforge

#pragma GCC visibility pop

// Makes a string of its arguments, after expanding any macros in them.
#define OPFORGE_TEXT(...) #__VA_ARGS__

// The clauses that add no method to the class. OpSpecBuilder, in
// graph/op_spec.h, says what each one means.
#define DATATYPE(name, ...) TypeVariable(#name, __VA_ARGS__)
#define SINCE(version) Since(version)
#define DOC(text) Doc(text)
#define EXAMPLE(text) Example(text)
#define DEPRECATED_IN(...) Deprecated(__VA_ARGS__)
#define SHAPE(text) Equation(text)
#define FLOPS(formula) Flops(formula)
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

#endif  // OPFORGE_GRAPH_SPECS_CLAUSES_H_
