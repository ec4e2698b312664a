#include "graph/operator_reg.h"

#include "graph/registry.h"

namespace opforge {

OpRegistrar::OpRegistrar(const OpDomain& domain, const char* name,
                         void (*declare)(OpSpecBuilder&), const char* file,
                         int line) {
  Registry::Of(domain.layer).DeclareLazily(domain, name, declare, {file, line});
}

}  // namespace opforge
