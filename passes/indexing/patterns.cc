#include "passes/indexing/patterns.h"

namespace opforge {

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
