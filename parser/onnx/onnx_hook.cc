#include "parser/onnx_hook.h"

#include <map>
#include <mutex>
#include <utility>

#include "parser/onnx/attributes.h"
#include "parser/onnx/types.h"

namespace opforge {
namespace {

struct HookTable {
  struct Entry {
    std::string domain;
    VersionRange versions;
    OnnxImportHook hook;
  };

  static HookTable& Get() {
    static auto* const table = new HookTable;
    return *table;
  }

  std::mutex mutex;
  std::multimap<std::string, Entry> by_op;
};

}  // namespace

void AddOnnxImportHook(std::string domain, std::string op,
                       VersionRange versions, OnnxImportHook hook) {
  if (domain.empty()) domain = kOnnxDomain;
  HookTable& table = HookTable::Get();
  const std::lock_guard lock(table.mutex);
  table.by_op.emplace(
      std::move(op),
      HookTable::Entry{std::move(domain), versions, std::move(hook)});
}

OnnxImportHook FindOnnxImportHook(const Op& op) {
  HookTable& table = HookTable::Get();
  const std::lock_guard lock(table.mutex);
  OnnxImportHook newest;
  for (auto [at, end] = table.by_op.equal_range(op.name); at != end; ++at) {
    const HookTable::Entry& entry = at->second;
    if (entry.domain == op.domain && entry.versions.Contains(op.version)) {
      newest = entry.hook;
    }
  }
  return newest;
}

std::optional<DataType> DataTypeFromOnnx(int64_t number) {
  return onnx_format::TypeFromNumber(number);
}

AttrValue AttrFromOnnx(const AttrValue& stored, AttrKind declared) {
  return onnx_format::ToSpecKind(stored, declared);
}

}  // namespace opforge
