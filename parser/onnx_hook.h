#ifndef OPFORGE_PARSER_ONNX_HOOK_H_
#define OPFORGE_PARSER_ONNX_HOOK_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "graph/base/plugin_stamp.h"
#include "graph/ir/node.h"
#include "graph/specs/op.h"
#include "graph/status.h"
#include "graph/tensors/type_set.h"

#pragma GCC visibility push(default)

namespace opforge {

// Finishes the import of a node that its spec alone does not explain. It gets
// the node with its inputs, outputs, attributes and subgraphs as stored, before
// any verification, and may edit it. An error fails the import.
using OnnxImportHook = std::function<absl::Status(Node&)>;

// Where ranges overlap, the hook that was added last is used. Thread-safe.
void AddOnnxImportHook(std::string domain, std::string op,
                       VersionRange versions, OnnxImportHook hook);

// Gives an empty function if the op has no hook at its version.
OnnxImportHook FindOnnxImportHook(const Op& op);

// These two are for a host that reads ONNX's nodes from somewhere other than a
// file. The first gives the element type that ONNX has this number for.
std::optional<DataType> DataTypeFromOnnx(int64_t number);
// Converts an attribute from the kind that ONNX stores to the one that its spec
// declares, such as from an Int to a Type. One that does not convert stays.
AttrValue AttrFromOnnx(const AttrValue& stored, AttrKind declared);

}  // namespace opforge

#pragma GCC visibility pop

// For versions `first` to `last` of the domain, both included:
//   REG_ONNX_IMPORT_HOOK("com.acme", Zip, 1, 3, SplitZipInputs);
// With VersionRange::kOpen as `last`, for all later ones too.
#define REG_ONNX_IMPORT_HOOK(domain, op, first, last, ...)               \
  [[maybe_unused]] static const bool OPFORGE_CONCAT(kOpforgeHook,        \
                                                    __COUNTER__) =       \
      (::opforge::AddOnnxImportHook(                                     \
           domain, #op,                                                  \
           {first,                                                       \
            (last) + ((last) < ::opforge::VersionRange::kOpen ? 1 : 0)}, \
           __VA_ARGS__),                                                 \
       true)

#endif  // OPFORGE_PARSER_ONNX_HOOK_H_
