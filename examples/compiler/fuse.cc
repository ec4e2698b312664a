#include "fuse.h"

#include <vector>

#include "passes/pattern.h"

namespace acme {
namespace {

opforge::Value* AddSumRelu(const opforge::PatternMatch& match,
                           opforge::Rewriter& rewriter) {
  std::vector<opforge::Value*> terms = {match["a"], match["b"]};
  if (match["c"] != nullptr) terms.push_back(match["c"]);
  for (const opforge::Value* term : terms) {
    if (term->type().dtype != opforge::DT_FLOAT ||
        !opforge::SameShape(term->type().shape, terms[0]->type().shape)) {
      return nullptr;
    }
  }
  return match.IsFusable() ? rewriter.Add("com.acme::SumRelu", terms) : nullptr;
}

}  // namespace

opforge::Pass FuseSumRelu() {
  return opforge::PatternPass(
      "fuse-sum-relu", "Relu(Add(Add(a, b), c) | Add(a, b))", AddSumRelu);
}

}  // namespace acme
