#include "ge/op_def/cpu_types.h"

#include <map>
#include <mutex>
#include <string>
#include <tuple>

namespace ops {
namespace {

struct CpuTypeTable {
  static CpuTypeTable& Get() {
    static auto* const table = new CpuTypeTable;
    return *table;
  }

  std::mutex mutex;
  // The keys are a domain, an op and an input.
  std::map<std::tuple<std::string, std::string, std::string>, opforge::TypeSet>
      types;
};

}  // namespace

void RecordCpuTypes(const opforge::OpSpec& spec) {
  CpuTypeTable& table = CpuTypeTable::Get();
  const std::scoped_lock lock(table.mutex);
  for (const opforge::PortSpec& input : spec.inputs) {
    table.types[{spec.domain, spec.name, input.name}] =
        opforge::ParsePortTypes(input.types).types;
  }
}

bool HasCpuTypes(const opforge::Node& node,
                 absl::Span<const opforge::ValueType* const> inputs) {
  const opforge::Op& op = node.op();
  CpuTypeTable& table = CpuTypeTable::Get();
  const std::scoped_lock lock(table.mutex);
  for (int port = 0; port < std::ssize(op.inputs); ++port) {
    const auto found =
        table.types.find({op.domain, op.name, op.inputs[port].name});
    if (found == table.types.end()) continue;
    const opforge::PortRange range = node.InputRange(port);
    for (const auto* type : inputs.subspan(range.begin, range.count)) {
      if (type != nullptr && !found->second.Contains(type->dtype)) return false;
    }
  }
  return true;
}

}  // namespace ops
