#include "testing/opcheck/listed_value.h"

#include "graph/evaluation/reasoner.h"
#include "graph/infer_context.h"
#include "shape_infer/engine/knowledge.h"

namespace opforge::opcheck {
namespace {

absl::Status InferListed(InferContext& context) {
  Knowledge knowledge = {.type = context.attr("type").AsValueType()};
  StoreElements(context.attr("elements").AsValueType().shape.dims(), knowledge);
  context.reasoner()->SetOutput(0, knowledge);
  return absl::OkStatus();
}

// In no registry, so that no list of ops shows it.
const Op& ListedOp() {
  static const auto* const spec = new OpSpec;
  static const auto* const op =
      new Op{.domain = "opforge",
             .name = "Listed",
             .spec = spec,
             .outputs = {{.name = "y", .types = TypeSet::Any()}},
             .attrs = {{"type", AttrKind::kValueType},
                       {"elements", AttrKind::kValueType}},
             .shape_rules = {InferListed}};
  return *op;
}

}  // namespace

Value* AddListedValue(Graph& graph, const ValueType& type,
                      const Dims& elements) {
  Node& node = *graph.AddNode(ListedOp(), {}, {graph.AddValue("")}, "", {});
  node.SetAttr("type", AttrValue::OfValueType(type));
  node.SetAttr("elements", AttrValue::OfValueType({DT_INT64, elements}));
  return node.output();
}

}  // namespace opforge::opcheck
