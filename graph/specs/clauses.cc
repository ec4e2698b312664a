#include "graph/specs/clauses.h"

#include "graph/registry.h"

namespace opforge {

OpRegistrar::OpRegistrar(const OpDomain& domain, const char* name,
                         void (*declare)(OpSpecBuilder&), const char* file,
                         int line) {
  Registry::Of(domain.layer).DeclareLazily(domain, name, declare, {file, line});
}

#define OPFORGE_DEFINE_ADD(kind, Type)                                    \
  void attr_clause::Add##kind(Spec& spec, const char* name, Type value) { \
    spec.Attr(name, AttrValue::Of##kind(value));                          \
  }
OPFORGE_DEFINE_ADD(Int, int64_t)
OPFORGE_DEFINE_ADD(Float, float)
OPFORGE_DEFINE_ADD(Bool, bool)
OPFORGE_DEFINE_ADD(String, const char*)
OPFORGE_DEFINE_ADD(String, const std::string&)
OPFORGE_DEFINE_ADD(Type, DataType)
OPFORGE_DEFINE_ADD(Tensor, const Tensor&)
OPFORGE_DEFINE_ADD(Bytes, absl::Span<const uint8_t>)
OPFORGE_DEFINE_ADD(NamedAttrs, const NamedAttrs&)
OPFORGE_DEFINE_ADD(ValueType, const ValueType&)
OPFORGE_DEFINE_ADD(ListInt, absl::Span<const int64_t>)
OPFORGE_DEFINE_ADD(ListFloat, absl::Span<const float>)
OPFORGE_DEFINE_ADD(ListBool, const std::vector<bool>&)
OPFORGE_DEFINE_ADD(ListString, absl::Span<const std::string>)
OPFORGE_DEFINE_ADD(ListType, absl::Span<const DataType>)
OPFORGE_DEFINE_ADD(ListListInt, absl::Span<const std::vector<int64_t>>)
OPFORGE_DEFINE_ADD(ListNamedAttrs, const std::vector<NamedAttrs>&)
#undef OPFORGE_DEFINE_ADD

}  // namespace opforge
