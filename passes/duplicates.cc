// Merges constants that are equal, and nodes that compute the same.

#include <algorithm>
#include <functional>
#include <memory>

#include "absl/container/inlined_vector.h"
#include "absl/hash/hash.h"
#include "graph/base/hash_table.h"
#include "passes/builtin.h"

namespace opforge {
namespace {

size_t HashOfTensor(const Tensor& tensor) {
  if (tensor.dtype() == DT_STRING)
    return absl::HashOf(tensor.dims(), tensor.elements<std::string>());
  return absl::HashOf(
      tensor.dtype(), tensor.dims(),
      absl::string_view(tensor.data<char>(), tensor.num_bytes()));
}

// Constants that are not in memory are not read, and so are never merged.
class ConstantMerger {
 public:
  void operator()(Node& node, Rewriter& rewriter) {
    for (int i = 0; i < node.num_inputs(); ++i) {
      if (MatchConstant(node.input(i)) == nullptr) continue;
      rewriter.SetInput(node, i, FirstLike(*node.input(i)));
    }
  }

 private:
  Value* FirstLike(Value& constant) {
    const Tensor& tensor = *constant.loaded_constant();
    const auto [hash, is_new] = hashes_->try_emplace(constant.id());
    if (is_new) hash->second = HashOfTensor(tensor);
    Value*& first = first_[hash->second];
    if (first == &constant) return first;
    const Tensor* other = MatchConstant(first);
    if (other == nullptr || !IsVisible(*first, constant.graph()) ||
        !(*other == tensor))
      first = &constant;
    return first;
  }

  // The hash of each constant, by Value::id(). It lasts from round to round, so
  // that weights are read once.
  std::shared_ptr<HashMap<int, size_t>> hashes_ =
      std::make_shared<HashMap<int, size_t>>();
  HashMap<size_t, Value*> first_;
};

// Floats go by their bits, since == takes -0.0 for 0.0.
size_t HashOfFloats(absl::Span<const float> numbers) {
  return absl::HashOf(
      absl::string_view(reinterpret_cast<const char*>(numbers.data()),
                        numbers.size() * sizeof(float)));
}

size_t HashOfAttr(const AttrValue& value) {
  switch (value.kind()) {
    case AttrKind::kInt:
      return absl::HashOf(value.AsInt());
    case AttrKind::kFloat:
      return HashOfFloats({value.AsFloat()});
    case AttrKind::kString:
      return absl::HashOf(value.AsString());
    case AttrKind::kTensor:
      return HashOfTensor(value.AsTensor());
    case AttrKind::kListInt:
      return absl::HashOf(value.AsListInt());
    case AttrKind::kListFloat:
      return HashOfFloats(value.AsListFloat());
    case AttrKind::kListString:
      return absl::HashOf(value.AsListString());
    default:
      return absl::HashOf(value.ToString());
  }
}

// The inputs, in one fixed order if the op takes them in either.
absl::InlinedVector<const Value*, 4> OperandsOf(const Node& node) {
  absl::InlinedVector<const Value*, 4> operands(node.inputs().begin(),
                                                node.inputs().end());
  if (node.op().traits.commutative) {
    std::sort(operands.begin(), operands.end(), std::less<>());
  }
  return operands;
}

size_t HashOfNode(const Node& node) {
  // A sum does not depend on the order of the attributes.
  size_t attrs = 0;
  for (const Attribute& attr : node.attrs()) {
    attrs += absl::HashOf(attr.name, HashOfAttr(attr.value));
  }
  return absl::HashOf(&node.op(), OperandsOf(node), node.num_outputs(), attrs);
}

// The nodes have one hash, which tells apart attributes of -0.0 and 0.0.
bool ComputeTheSame(const Node& a, const Node& b) {
  return &a.op() == &b.op() && OperandsOf(a) == OperandsOf(b) &&
         a.dynamic_input_counts() == b.dynamic_input_counts() &&
         a.dynamic_output_counts() == b.dynamic_output_counts() &&
         std::is_permutation(a.attrs().begin(), a.attrs().end(),
                             b.attrs().begin(), b.attrs().end()) &&
         std::equal(a.outputs().begin(), a.outputs().end(), b.outputs().begin(),
                    b.outputs().end(), [](const Value* x, const Value* y) {
                      return (x == nullptr) == (y == nullptr);
                    });
}

bool CanStandIn(const Value* twin, const Value* output) {
  return output == nullptr || (IsVisible(*twin, output->graph()) &&
                               (!output->is_output() || FitsIdentity(*output)));
}

class DuplicateMerger {
 public:
  void operator()(Node& node, Rewriter& rewriter) {
    if (!node.subgraphs().empty() || !IsDeterministic(node) ||
        IsOp(&node, "Identity") || MarksQuantization(node)) {
      return;
    }
    const Node*& first = first_[HashOfNode(node)];
    if (first != nullptr && !rewriter.IsErased(*first) &&
        ComputeTheSame(*first, node) &&
        std::equal(first->outputs().begin(), first->outputs().end(),
                   node.outputs().begin(), CanStandIn)) {
      rewriter.Replace(node, first->outputs());
    } else {
      first = &node;
    }
  }

 private:
  HashMap<size_t, const Node*> first_;
};

}  // namespace

Pass MergeConstantsPass() { return {"merge-constants", {}, ConstantMerger()}; }

Pass MergeDuplicatesPass() {
  return {"merge-duplicates", {}, DuplicateMerger()};
}

}  // namespace opforge
