// Exporters write an EmbeddingBag as a Loop that slices out one bag of ids at a
// time and reduces its rows. Such a loop becomes one ge::GatherReduce.
//
// The body is read for what it computes in iteration i, not for its nodes,
// since every exporter and every mode has other nodes.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "passes/arguments.h"
#include "passes/indexing/patterns.h"
#include "passes/indexing_passes.h"

namespace opforge {
namespace {

// The rows of bag i: `table[ids[offsets[i]:offsets[i + 1]]]`, times the same
// slice of `weights`. Either of `ids` and `weights` may be null.
struct BagRows {
  friend bool operator==(const BagRows&, const BagRows&) = default;

  Value* table;
  Value* ids = nullptr;
  Value* weights = nullptr;
};

struct ReducedBag {
  friend bool operator==(const ReducedBag&, const ReducedBag&) = default;

  BagRows rows;
  std::string reduction;
  // Whether the result keeps a first dim of 1.
  bool keeps_dim = false;
  // Whether the body gives zeros for an empty bag, in a branch of its own.
  bool zero_if_empty = false;
  // Whether it does so by a Where on the size of the bag's rows.
  bool zero_if_no_rows = false;
};

std::optional<int64_t> OnlyInteger(const Value* value) {
  const std::optional<Sizes> integers = MatchIntegers(value);
  if (!integers || integers->size() != 1) return std::nullopt;
  return integers->front();
}

// What inference knows of a tensor that has one element.
Dim OnlyElementOf(const Value* value, const Rewriter& rewriter) {
  if (value == nullptr) return Dim::Unknown();
  const Knowledge known = rewriter.KnowledgeOf(*value);
  if (known.elements.num_elements() != 1) return Dim::Unknown();
  return known.symbolic ? known.elements.elements<Dim>()[0]
                        : Dim(known.elements.IntAt(0));
}

bool IsAllZeros(const Value* value) {
  const Tensor* tensor = MatchConstant(value);
  return tensor != nullptr &&
         std::all_of(tensor->data(), tensor->data() + tensor->num_bytes(),
                     [](std::byte byte) { return byte == std::byte{0}; });
}

bool IsScalarOne(const Value* value) {
  const Tensor* tensor = MatchConstant(value);
  return tensor != nullptr && tensor->rank() == 0 &&
         IsFloating(tensor->dtype()) && tensor->DoubleAt(0) == 1;
}

// Whether it is a Slice with one start and one end, forward along the first
// dim.
bool SlicesFirstDim(const Node* node) {
  if (!IsOp(node, "Slice") || node->input("starts") == nullptr) return false;
  const auto is = [&](PortName list, int64_t wanted) {
    return !node->has_input(list) || OnlyInteger(node->input(list)) == wanted;
  };
  return is("axes", 0) && is("steps", 1);
}

bool IsVector(const Value* value) { return value->type().shape.rank() == 1; }

// The vector that `column` has as its first dim, if all its other dims are 1.
Value* VectorOfColumn(Value* column, int rank) {
  const Shape& shape = column->type().shape;
  Value* vector = BeforeReshapes(column);
  const bool is_column = shape.rank() == rank &&
                         std::count(shape.dims().begin() + 1,
                                    shape.dims().end(), Dim(1)) == rank - 1;
  return is_column && IsVector(vector) ? vector : nullptr;
}

class BagLoop {
 public:
  BagLoop(const Node& loop, const Rewriter& rewriter)
      : loop_(loop), body_(*loop.subgraph("body")), rewriter_(rewriter) {}

  // `item` is what the body gives in each iteration. The loop may carry a
  // counter, and `num_sequences` values more.
  std::optional<ReducedBag> Read(Value* item, int num_sequences) {
    if (!FindCounter(num_sequences)) return std::nullopt;
    std::optional<ReducedBag> bag = Reduced(item);
    if (!bag ||
        !SameDim(Max(trips_, 0), Max(offsets_->type().shape[0] - 1, 0))) {
      return std::nullopt;
    }
    return bag;
  }

  Value* offsets() const { return offsets_; }

 private:
  bool IsOutside(const Value* value) const {
    return IsVisible(*value, loop_.graph());
  }

  // Finds how often the loop runs: M times, or until a carried counter gets to
  // a limit.
  bool FindCounter(int num_sequences) {
    const Value* cond = loop_.input("cond");
    const bool starts = cond == nullptr || OnlyElementOf(cond, rewriter_) == 1;
    Value* goes_on = BeforeReshapes(body_.outputs()[0]);
    const int num_carried = loop_.InputRange("v_initial").count;
    if (num_carried == num_sequences) {
      trips_ = OnlyElementOf(loop_.input("M"), rewriter_);
      return starts && (goes_on == body_.inputs()[1] ||
                        OnlyElementOf(goes_on, rewriter_) == 1);
    }
    const Node* test = MatchProducer(goes_on, "Less");
    if (num_carried != num_sequences + 1 || loop_.has_input("M") ||
        test == nullptr || !IsOutside(test->input("B"))) {
      return false;
    }
    for (int i = 0; i < num_carried; ++i) {
      if (OnlyInteger(loop_.input(2 + i)) != 0 || IsUsed(loop_.output(i)))
        continue;
      counter_ = body_.inputs()[2 + i];
      if (Step(body_.outputs()[1 + i]) != 1) return false;
    }
    trips_ = OnlyElementOf(test->input("B"), rewriter_);
    const Node* first_test = MatchProducer(cond, "Less");
    return counter_ != nullptr && Step(test->input("A")) == 1 &&
           (starts || (first_test != nullptr &&
                       OnlyInteger(first_test->input("A")) == 0 &&
                       SameDim(OnlyElementOf(first_test->input("B"), rewriter_),
                               trips_)));
  }

  // The c for which `value` is i + c.
  std::optional<int64_t> Step(Value* value) const {
    constexpr int64_t kLongestStep = 4;
    value = BeforeReshapes(value);
    if (value == body_.inputs()[0] || value == counter_) return 0;
    const Node* add = MatchProducer(value, "Add");
    for (int side = 0; add != nullptr && side < 2; ++side) {
      const std::optional<int64_t> more = OnlyInteger(add->input(side));
      if (!more || *more < 0 || *more > kLongestStep) continue;
      if (const auto rest = Step(add->input(1 - side))) return *rest + *more;
    }
    return std::nullopt;
  }

  // The c for which `value` is offsets[i + c]. The first such value that is
  // found decides which vector the offsets are.
  std::optional<int64_t> Offset(Value* value) {
    value = BeforeReshapes(value);
    const Node* pick = value->producer();
    if (IsOutside(value))
      return IsLastOffset(value) ? std::optional(1) : std::nullopt;
    std::optional<int64_t> step;
    if (IsOp(pick, "Gather")) {
      step = Step(pick->input("indices"));
    } else if (SlicesFirstDim(pick)) {
      step = Step(pick->input("starts"));
      if (step && Step(pick->input("ends")) != *step + 1) return std::nullopt;
    }
    if (!step || !IsOutside(pick->input(0)) || !IsVector(pick->input(0))) {
      return std::nullopt;
    }
    Value* vector = pick->input(0);
    const Node* tail = vector->producer();
    if (SlicesFirstDim(tail) && OnlyInteger(tail->input("starts")) == 1 &&
        OnlyInteger(tail->input("ends")) ==
            std::numeric_limits<int64_t>::max()) {
      vector = tail->input("data");
      ++*step;
    }
    if (offsets_ == nullptr) offsets_ = vector;
    return vector == offsets_ ? step : std::nullopt;
  }

  // Whether it is the end of the last bag, in a branch for that bag alone.
  bool IsLastOffset(const Value* value) const {
    const Node* join = MatchProducer(offsets_, "Concat");
    return in_last_bag_ && join != nullptr &&
           value->type().shape.NumElements() == 1 &&
           BeforeReshapes(join->inputs().back()) == value;
  }

  // The tensor from outside the loop of which `value` is the bag's slice.
  Value* Sliced(const Value* value) {
    const Node* slice = value != nullptr ? value->producer() : nullptr;
    return SlicesFirstDim(slice) && IsOutside(slice->input("data")) &&
                   Offset(slice->input("starts")) == 0 &&
                   Offset(slice->input("ends")) == 1
               ? slice->input("data")
               : nullptr;
  }

  // Takes apart a lookup, with or without weights. `whole` gives the vector of
  // which a vector of ids or weights is the wanted part, or else null.
  template <typename Whole>
  std::optional<BagRows> Lookup(const Value* rows, const Whole& whole) {
    const Node* node = rows->producer();
    if (IsOp(node, "Gather")) {
      Value* table = node->input("data");
      Value* ids = whole(node->input("indices"));
      if (ids == nullptr || !IsVector(ids) || !IsOutside(table) ||
          node->attr("axis").AsInt() != 0) {
        return std::nullopt;
      }
      return BagRows{table, ids};
    }
    for (int side = 0; IsOp(node, "Mul") && side < 2; ++side) {
      if (MatchProducer(node->input(side), "Gather") == nullptr) continue;
      std::optional<BagRows> bag = Lookup(node->input(side), whole);
      if (!bag) continue;
      if (IsScalarOne(node->input(1 - side))) return bag;
      Value* weights = whole(VectorOfColumn(node->input(1 - side),
                                            bag->table->type().shape.rank()));
      if (weights == nullptr) continue;
      bag->weights = weights;
      return bag;
    }
    return std::nullopt;
  }

  // Reads both branches of an If that asks whether this is the last bag.
  template <typename Reader>
  auto InEitherBag(const Node& branch, const Reader& read)
      -> decltype(read(nullptr)) {
    const Node* test = MatchProducer(branch.input("cond"), "Equal");
    if (test == nullptr || branch.num_outputs() != 1 ||
        Step(test->input("A")) != 0 ||
        !SameDim(OnlyElementOf(test->input("B"), rewriter_), trips_ - 1)) {
      return std::nullopt;
    }
    const auto usual = read(branch.subgraph("else_branch")->outputs()[0]);
    const bool was_last = std::exchange(in_last_bag_, true);
    const auto last = read(branch.subgraph("then_branch")->outputs()[0]);
    in_last_bag_ = was_last;
    return usual == last ? usual : std::nullopt;
  }

  std::optional<BagRows> Rows(Value* value) {
    if (const Node* branch = MatchProducer(value, "If")) {
      return InEitherBag(*branch, [&](Value* rows) { return Rows(rows); });
    }
    Value* all_rows = Sliced(value);
    if (all_rows == nullptr) {
      return Lookup(value, [&](Value* part) { return Sliced(part); });
    }
    return Lookup(all_rows, [](Value* vector) { return vector; })
        .value_or(BagRows{all_rows});
  }

  // Whether `value` is the number of ids in the bag.
  bool IsBagSize(const Value* value) {
    const Node* difference = MatchProducer(value, "Sub");
    return difference != nullptr && Offset(difference->input("B")) == 0 &&
           Offset(difference->input("A")) == 1;
  }

  std::optional<ReducedBag> ReducedInBranch(const Node& branch) {
    if (branch.num_outputs() != 1) return std::nullopt;
    Value* if_true = branch.subgraph("then_branch")->outputs()[0];
    Value* if_false = branch.subgraph("else_branch")->outputs()[0];
    const Node* test = branch.input("cond")->producer();
    if (IsOp(test, "Greater") && may_assume_ids_ &&
        IsBagSize(test->input("A")) && OnlyInteger(test->input("B")) == 0) {
      return Reduced(if_true);
    }
    if (!IsOp(test, "Equal") || !IsAllZeros(BeforeReshapes(if_true)) ||
        Offset(test->input("A")) != 0 || Offset(test->input("B")) != 1) {
      return InEitherBag(branch, [&](Value* item) { return Reduced(item); });
    }
    const bool assumed = std::exchange(may_assume_ids_, true);
    std::optional<ReducedBag> bag = Reduced(if_false);
    may_assume_ids_ = assumed;
    if (!bag) return std::nullopt;
    Dims dims = bag->rows.table->type().shape.dims();
    dims[0] = 1;
    if (!bag->keeps_dim) dims.erase(dims.begin());
    bag->zero_if_empty = true;
    return SameShape(if_true->type().shape, dims) ? bag : std::nullopt;
  }

  // Reads Where(size of the rows == 0, 0, the rows reduced).
  std::optional<ReducedBag> ReducedUnlessNoRows(const Node& where) {
    const Node* test = MatchProducer(where.input("condition"), "Equal");
    const Node* mean = MatchProducer(where.input("Y"), "ReduceMean");
    if (test == nullptr || mean == nullptr || !IsAllZeros(where.input("X")) ||
        !SameShape(where.output()->type().shape,
                   mean->output()->type().shape) ||
        OnlyInteger(test->input("B")) != 0 ||
        !SameDim(OnlyElementOf(test->input("A"), rewriter_),
                 mean->input("data")->type().shape.NumElements())) {
      return std::nullopt;
    }
    std::optional<ReducedBag> bag = Reduced(mean->output());
    if (bag) bag->zero_if_no_rows = !may_assume_ids_;
    return bag;
  }

  std::optional<ReducedBag> Reduced(Value* value) {
    const Node* node = value->producer();
    if (IsOp(node, "Identity")) return Reduced(node->input(0));
    if (IsOp(node, "If")) return ReducedInBranch(*node);
    if (IsOp(node, "Where")) return ReducedUnlessNoRows(*node);
    if (IsOp(node, "Div") && may_assume_ids_) {
      std::optional<ReducedBag> bag = Reduced(node->input("A"));
      const Node* cast = MatchProducer(node->input("B"), "Cast");
      // A narrower float would round the sum and the size before dividing.
      if (!bag || bag->reduction != "sum" || cast == nullptr ||
          !IsBagSize(cast->input(0)) || ElementBits(value->type().dtype) < 32) {
        return std::nullopt;
      }
      bag->reduction = "mean";
      return bag;
    }
    for (const auto& [op, reduction] :
         {std::pair("ReduceSum", "sum"), std::pair("ReduceMean", "mean"),
          std::pair("ReduceMax", "max"), std::pair("ReduceMin", "min")}) {
      if (!IsOp(node, op) || ConstantList(*node, "axes") != Sizes{0}) continue;
      const std::optional<BagRows> rows = Rows(node->input("data"));
      if (!rows || rows->table->type().shape.rank() == 0) break;
      return ReducedBag{*rows, reduction, node->attr("keepdims").AsBool()};
    }
    return std::nullopt;
  }

  const Node& loop_;
  const Graph& body_;
  const Rewriter& rewriter_;
  const Value* counter_ = nullptr;
  Dim trips_;
  Value* offsets_ = nullptr;
  // What the branch that is being read may take for granted.
  bool in_last_bag_ = false;
  bool may_assume_ids_ = false;
};

// A sum of single numbers is added up in another order than one of rows, and so
// could end in other bits.
bool ReducesToSameBits(const ValueType& table) {
  const Dim width = Product(absl::MakeConstSpan(table.shape.dims()).subspan(1));
  return IsFloating(table.dtype) && Holds(LessEqual(2, width));
}

// Replaces `node`, which gives what `loop` computes for all the bags.
void ReplaceBagLoop(Node& node, const Node& loop, Value* item, bool stacks,
                    int num_sequences, Rewriter& rewriter) {
  BagLoop reader(loop, rewriter);
  const std::optional<ReducedBag> bag = reader.Read(item, num_sequences);
  if (!bag || bag->keeps_dim == stacks ||
      !ReducesToSameBits(bag->rows.table->type())) {
    return;
  }
  auto [table, ids, weights] = bag->rows;
  if (ids == nullptr) {
    const auto scalar = [&](int64_t number) {
      return rewriter.AddConstant(
          Tensor::Copy(DT_INT64, {}, &number, sizeof number)
              .value_or(Tensor()));
    };
    Value* count =
        rewriter.Add("Gather", {rewriter.Add("Shape", {table}), scalar(0)});
    ids = rewriter.Add("Range", {scalar(0), count, scalar(1)});
  }
  // Where offsets decrease, a slice is empty although they differ, and the loop
  // does not take its branch for an empty bag. So those are left to be errors.
  Value* reduced = rewriter.Add(
      "ge::GatherReduce", {table, ids, reader.offsets(), weights},
      {{"reduction", AttrValue::OfString(bag->reduction)},
       {"include_last_offset", AttrValue::OfBool(true)},
       {"clamp_offsets",
        AttrValue::OfBool(!bag->zero_if_empty && num_sequences == 0)},
       {"zero_empty_bags",
        AttrValue::OfBool(bag->zero_if_empty || bag->zero_if_no_rows)},
       {"negative_index_support", AttrValue::OfBool(true)}});
  reduced->producer()->set_name(loop.name());
  rewriter.Replace(node, reduced);
}

// The loop appends each item to a sequence that starts empty.
void ReplaceJoinedBags(Node& join, Rewriter& rewriter) {
  const Value* sequence = join.input("input_sequence");
  const Node* loop = MatchFusable(sequence, "Loop");
  if (loop == nullptr || join.attr("axis").AsInt() != 0 ||
      loop->num_outputs() != loop->InputRange("v_initial").count) {
    return;
  }
  const int index = sequence->output_index();
  const Graph& body = *loop->subgraph("body");
  const Node* append =
      MatchProducer(body.outputs()[1 + index], "SequenceInsert");
  if (append != nullptr && !append->has_input("position") &&
      append->input("input_sequence") == body.inputs()[2 + index] &&
      MatchProducer(loop->input(2 + index), "SequenceEmpty") != nullptr) {
    ReplaceBagLoop(join, *loop, append->input("tensor"),
                   join.attr("new_axis").AsBool(), 1, rewriter);
  }
}

void ReplaceBags(Node& node, Rewriter& rewriter) {
  // Range, which may be needed, came with this version.
  if (node.op().version < 11) return;
  if (IsOp(&node, "ConcatFromSequence"))
    return ReplaceJoinedBags(node, rewriter);
  if (node.num_outputs() == 1 && node.InputRange("v_initial").count == 0) {
    ReplaceBagLoop(node, node, node.subgraph("body")->outputs()[1], true, 0,
                   rewriter);
  }
}

}  // namespace

Pass BagsPass() {
  return {"bags", {"Loop", "ConcatFromSequence"}, ReplaceBags};
}

}  // namespace opforge
