#include "fuse.h"

#include <vector>

#include "passes/match.h"

namespace acme {
namespace {

// The Add that gives `sum`, if it does not broadcast and has no other user.
opforge::Node* MatchPlainAdd(const opforge::Value* sum) {
  opforge::Node* add = opforge::MatchFusable(sum, "Add");
  const bool plain =
      add != nullptr && opforge::SameShape(add->input(0)->type().shape,
                                           add->input(1)->type().shape);
  return plain ? add : nullptr;
}

}  // namespace

void FuseSumRelu(opforge::Node& relu, opforge::Rewriter& rewriter) {
  if (relu.input(0)->type().dtype != opforge::DT_FLOAT) return;
  // Following only left operands keeps the order of the additions.
  std::vector<opforge::Value*> terms = {relu.input(0)};
  while (const opforge::Node* add = MatchPlainAdd(terms[0])) {
    terms[0] = add->input(1);
    terms.insert(terms.begin(), add->input(0));
  }
  rewriter.Replace(relu, rewriter.Add("com.acme::SumRelu", terms));
}

}  // namespace acme
