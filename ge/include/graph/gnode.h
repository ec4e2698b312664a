#ifndef OPFORGE_GE_INCLUDE_GRAPH_GNODE_H_
#define OPFORGE_GE_INCLUDE_GRAPH_GNODE_H_

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "graph/operator.h"
#include "graph/tensor.h"
#include "graph/types.h"

#pragma GCC visibility push(default)

namespace ge {

class GNode;
using GNodePtr = std::shared_ptr<GNode>;

// An operator, with the methods by which GraphEngine walks a graph. Inputs and
// outputs go by position, as in PortArg.
class GNode : public Operator {
 public:
  // A node, and the position of one of its inputs or outputs.
  using End = std::pair<GNodePtr, int32_t>;

  GNode() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): both are the same handle.
  GNode(const Operator& op) : Operator(op) {}

  graphStatus GetType(AscendString& type) const { return GetOpType(type); }

  // Gives {null, -1} if the input is not connected.
  End GetInDataNodesAndPortIndexs(int32_t input) const;
  std::vector<End> GetOutDataNodesAndPortIndexs(int32_t output) const;
  std::vector<GNodePtr> GetInControlNodes() const;
  std::vector<GNodePtr> GetOutControlNodes() const;

  using Operator::GetInputDesc;
  using Operator::GetOutputDesc;
  graphStatus GetInputDesc(int32_t input, TensorDesc& desc) const {
    return TryGetInputDesc(input, desc);
  }
  graphStatus GetOutputDesc(int32_t output, TensorDesc& desc) const;

  // Whether the attribute was set, or has a default.
  bool HasAttr(const NameArg& name) const;
  template <typename T>
  graphStatus SetAttr(const NameArg& name, const T& value) {
    Operator::SetAttr(name, value);
    return ReportError();
  }

 private:
  graphStatus ReportError() const;
};

}  // namespace ge

#pragma GCC visibility pop

#endif  // OPFORGE_GE_INCLUDE_GRAPH_GNODE_H_
