#include "passes/indexing/patterns.h"

#include <algorithm>

namespace opforge {
namespace {

// Transposing moves nothing where at most one dim is not 1.
bool OnlyChangesDims(const Node* node) {
  if (IsOp(node, "Transpose")) {
    const Shape& shape = node->input(0)->type().shape;
    return shape.has_rank() &&
           std::count(shape.dims().begin(), shape.dims().end(), Dim(1)) >=
               shape.rank() - 1;
  }
  return IsOp(node, "Reshape") || IsOp(node, "Unsqueeze") ||
         IsOp(node, "Squeeze") || IsOp(node, "Flatten") ||
         IsOp(node, "Identity");
}

}  // namespace

Value* BeforeReshapes(Value* value) {
  while (OnlyChangesDims(value->producer()))
    value = value->producer()->input(0);
  return value;
}

Value* BeforeBroadcasts(Value* value) {
  value = BeforeReshapes(value);
  while (const Node* expand = MatchProducer(value, "Expand")) {
    value = BeforeReshapes(expand->input("input"));
  }
  return value;
}

Value* AddReshape(Value* value, absl::Span<const int64_t> target,
                  Rewriter& rewriter) {
  return rewriter.Add("Reshape", {value, rewriter.AddIntegers(target)});
}

void ReplaceUnderItsName(Node& node, Value* value, Rewriter& rewriter) {
  value->producer()->set_name(node.name());
  rewriter.Replace(node, value);
}

}  // namespace opforge
