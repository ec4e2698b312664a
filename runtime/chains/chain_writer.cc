// Writes a chain's code from its result backwards. A piece of a tensor is asked
// for by its first column and its number of lanes. Where its elements cannot
// share a vector, the answer is kNoValue, and the asker tries fewer lanes.

#include "runtime/chains/chain_writer.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "graph/base/hash_table.h"
#include "graph/evaluation/fold_order.h"
#include "passes/match.h"
#include "runtime/chains/chain.h"

namespace opforge {
namespace {

using ArgumentKind = Chain::Argument::Kind;
using ExtentKind = Chain::Extent::Kind;

// A processor decodes longer loops afresh for each row.
constexpr size_t kMaxChainInstructions = 4096;
constexpr int kCacheLineBytes = 64;
// The processor's own prefetcher follows a row once this much has been read.
constexpr int kMostPrefetchedBytes = 1024;

template <typename List>
int PositionIn(List& list, const typename List::value_type& entry) {
  if (!absl::c_linear_search(list, entry)) list.push_back(entry);
  return static_cast<int>(absl::c_find(list, entry) - list.begin());
}

// What all the sections of one chain share.
struct ChainDraft {
  int Input(TensorKey key) { return PositionIn(inputs, key); }
  int Argument(ArgumentKind kind, TensorKey key, int64_t number = 0) {
    return PositionIn(chain.arguments, {kind, Input(key), number});
  }
  // The argument that has the address of `key`, whose size each call checks.
  int Address(TensorKey key, ExtentKind kind, int elements, int depth = 0) {
    PositionIn(chain.extents, {kind, Input(key), elements, depth});
    return Argument(ArgumentKind::kInput, key);
  }

  const RowLayout& layout;
  absl::FunctionRef<bool(TensorKey)> is_from_outside;
  int most_lanes = MostChainLanes();
  // The link that gives each tensor, and which of its outputs that is.
  HashMap<TensorKey, std::pair<const ChainLink*, int>> producers;
  absl::InlinedVector<TensorKey, 4> inputs;
  Chain chain;
};

class SectionWriter {
 public:
  // A section that looks some rows ahead only prefetches, and checks no index.
  explicit SectionWriter(ChainDraft& draft, int rows_ahead = 0)
      : draft_(draft),
        rows_ahead_(rows_ahead),
        row_(code_.Add({.op = ChainOp::kRow, .number = rows_ahead})) {}

  ChainSection Compute(absl::Span<const ChainLink> links) {
    Store(links.front());
    // Even a lookup whose elements are dropped has its indices checked.
    for (const ChainLink& link : links) {
      for (int tuple = 0; tuple < CountTuples(link); ++tuple) {
        TableRow(link, tuple);
      }
    }
    return {code_.Needed()};
  }

  // Its code is empty if the indices are not known ahead.
  ChainSection Prefetch(const ChainLink& link) {
    const TensorKey table = link.step->inputs[0];
    const int element = ElementBytes(TypeOf(table));
    const int bytes = std::min(link.length * element, kMostPrefetchedBytes);
    for (int tuple = 0; tuple < CountTuples(link); ++tuple) {
      const int row = TableRow(link, tuple);
      if (row == kNoValue) return {};
      for (int offset = 0; offset < bytes; offset += kCacheLineBytes) {
        code_.AddWithNumber(ChainOp::kPrefetch, 1, row, offset);
      }
      // A row need not start where a line does.
      code_.AddWithNumber(ChainOp::kPrefetch, 1, row, bytes - element);
    }
    return {code_.Needed(),
            draft_.Argument(sees_past_block_
                                ? ArgumentKind::kPrefetchingRowsPastBlock
                                : ArgumentKind::kPrefetchingRows,
                            table, rows_ahead_)};
  }

 private:
  // A sum of `length` terms of a link's input, from the column `start` on.
  struct RowSum {
    const ChainLink& link;
    int start;
    int lanes;
  };

  int CountTuples(const ChainLink& link) const {
    if (!link.has_table()) return 0;
    return draft_.layout.Width(link.step->inputs[1]) / link.depth;
  }

  FormulaWriter Writer(int lanes) {
    return {code_, lanes, [this](int64_t number) {
              return PositionIn(draft_.chain.arguments,
                                {ArgumentKind::kNumber, 0, number});
            }};
  }

  void Store(const ChainLink& root) {
    const bool scatters = root.kind == ChainLink::Kind::kScatter;
    const TensorKey rows =
        scatters ? root.step->inputs[2] : root.step->outputs[0];
    const int width = draft_.layout.Width(rows);
    const int pointer =
        scatters
            ? TableRow(root, 0)
            : code_.AddWithNumber(
                  ChainOp::kPointer, 1, row_, width * ElementBytes(DT_FLOAT),
                  PositionIn(draft_.chain.arguments, {ArgumentKind::kOutput}));
    for (int column = 0, lanes = 0; column < width; column += lanes) {
      lanes = draft_.most_lanes;
      while (column + lanes > width || Piece(rows, column, lanes) == kNoValue) {
        lanes /= 2;
      }
      int value = Piece(rows, column, lanes);
      if (scatters && root.formula) {
        const int old = Load(DT_FLOAT, pointer, column, lanes);
        value = root.formula(Writer(lanes), {old, value});
      }
      code_.Add({ChainOp::kStore,
                 lanes,
                 {pointer, value, kNoValue, kNoValue},
                 column * ElementBytes(DT_FLOAT)});
    }
  }

  int Piece(TensorKey key, int column, int lanes) {
    if (lanes > 1 && TypeOf(key) != DT_FLOAT) return kNoValue;
    const std::tuple asked(key, column, lanes);
    if (const auto found = pieces_.find(asked); found != pieces_.end()) {
      return found->second;
    }
    const auto producer = draft_.producers.find(key);
    const int value = producer == draft_.producers.end()
                          ? PieceOfInput(key, column, lanes)
                          : PieceOfLink(*producer->second.first,
                                        producer->second.second, column, lanes);
    return pieces_[asked] = value;
  }

  int Load(DataType type, int pointer, int column, int lanes) {
    const ChainOp op = type == DT_FLOAT   ? ChainOp::kLoad
                       : type == DT_INT64 ? ChainOp::kLoadInt64
                                          : ChainOp::kLoadInt32;
    return code_.AddWithNumber(op, lanes, pointer, column * ElementBytes(type));
  }

  int PieceOfInput(TensorKey key, int column, int lanes) {
    const DataType type = TypeOf(key);
    if (key.variant == 0) {
      const int width = draft_.layout.Width(key);
      draft_.chain.leading_input = draft_.Input(key);
      sees_past_block_ &= draft_.is_from_outside(key);
      const int pointer = code_.AddWithNumber(
          ChainOp::kPointer, 1, row_, width * ElementBytes(type),
          draft_.Address(key, ExtentKind::kEachRow, width));
      return Load(type, pointer, column, lanes);
    }
    const Tensor* constant = MatchConstant(key.value);
    if (constant != nullptr && lanes == 1) {
      return type == DT_FLOAT ? Writer(1).Float(constant->data<float>()[column])
                              : Writer(1).Integer(constant->IntAt(column));
    }
    const auto size = static_cast<int>(ShapeOf(key).NumElements().value());
    const int pointer =
        code_.Add({.op = ChainOp::kArgument,
                   .argument = draft_.Address(key, ExtentKind::kInAll, size)});
    return Load(type, pointer, column, lanes);
  }

  int PieceOfLink(const ChainLink& link, int output, int column, int lanes) {
    using enum ChainLink::Kind;
    if (link.kind == kMove) return Read(link, link.maps[output], column, lanes);
    if (link.kind == kElementwise) return Apply(link, column, lanes);
    // Looking ahead must not read at an unchecked index, and must be cheap.
    if (rows_ahead_ > 0) return kNoValue;
    if (link.kind == kSum) return lanes == 1 ? Sum(link, column) : kNoValue;
    const int within = column % link.length;
    if (within + lanes > link.length) return kNoValue;
    return Load(TypeOf(link.step->inputs[0]),
                TableRow(link, column / link.length), within, lanes);
  }

  // Reads neighbouring columns of an input, or one of them for every lane.
  int Read(const ChainLink& link, const ColumnMap& map, int column, int lanes) {
    const ColumnOrigin first = map[column];
    const int step = lanes == 1 ? 1 : map[column + 1].column - first.column;
    for (int lane = 1; lane < lanes; ++lane) {
      const ColumnOrigin origin = map[column + lane];
      if (origin.input != first.input ||
          origin.column != first.column + lane * step) {
        return kNoValue;
      }
    }
    const TensorKey key = link.step->inputs[first.input];
    if (step == 1) return Piece(key, first.column, lanes);
    if (step != 0 || TypeOf(key) != DT_FLOAT) return kNoValue;
    return ToAllLanes(Piece(key, first.column, 1), lanes);
  }

  int ToAllLanes(int value, int lanes) {
    using enum ChainOp;
    ChainInstruction widened = code_[value];
    if (widened.op != kLoad && widened.op != kArgumentToAllLanes) {
      return code_.Add(kFirstToAllLanes, lanes, value);
    }
    if (widened.op == kLoad) widened.op = kLoadToAllLanes;
    widened.lanes = lanes;
    return code_.Add(widened);
  }

  int Apply(const ChainLink& link, int column, int lanes) {
    absl::InlinedVector<int, 3> operands;
    for (const ColumnMap& map : link.maps) {
      operands.push_back(map.empty() ? kNoValue
                                     : Read(link, map, column, lanes));
      if (!map.empty() && operands.back() == kNoValue) return kNoValue;
    }
    return link.formula(Writer(lanes), operands);
  }

  // The address of the row that one of the link's index tuples names.
  int TableRow(const ChainLink& link, int tuple) {
    using enum ChainOp;
    const TensorKey table = link.step->inputs[0];
    int row = kNoValue;
    for (int axis = 0; axis < link.depth; ++axis) {
      int index = Piece(link.step->inputs[1], tuple * link.depth + axis, 1);
      if (index == kNoValue) return kNoValue;
      const int dim = draft_.Argument(ArgumentKind::kDim, table, axis);
      if (rows_ahead_ == 0) {
        index = code_.AddWithNumber(kCheckIndex, 1, index, 0, dim);
      }
      if (axis > 0) {
        const int size = code_.Add({.op = kArgument, .argument = dim});
        index = code_.Add(kAddIntegers, 1, index,
                          code_.Add(kMultiplyIntegers, 1, row, size));
      }
      row = index;
    }
    return code_.AddWithNumber(kPointer, 1, row,
                               link.length * ElementBytes(TypeOf(table)),
                               draft_.Address(table, ExtentKind::kEachTableRow,
                                              link.length, link.depth));
  }

  // It keeps to the order of graph/evaluation/fold_order.h.
  int Sum(const ChainLink& link, int column) {
    const RowSum sum = {link, column * link.length,
                        static_cast<int>(FoldLanes(link.length))};
    const FormulaWriter add = Writer(1);
    const int total = SumOfLanes(sum, 0, sum.lanes, kNoValue);
    return link.finish_sum(add, {add(ChainOp::kAdd, add.Float(0), total)});
  }

  // Adds `count` terms, from the term `first` on, to `earlier` if there is one.
  int AddTerms(const RowSum& sum, int earlier, int first, int count) {
    if (count > draft_.most_lanes) return kNoValue;
    const int piece = Piece(sum.link.step->inputs[0], sum.start + first, count);
    if (piece == kNoValue) return kNoValue;
    const int terms = sum.link.formula(Writer(count), {piece});
    if (earlier == kNoValue) return terms;
    return code_.Add(ChainOp::kAdd, count, earlier, terms);
  }

  // The sum of `count` lanes from `first` on, or kNoValue if they have no term.
  // Terms are dealt out in rounds, the last of which may not reach every lane.
  // `rounds` is the sum of the full ones in these lanes, if it is known yet.
  int SumOfLanes(const RowSum& sum, int first, int count, int rounds) {
    const int rest = sum.link.length % sum.lanes;
    const int last_round = sum.link.length - rest;
    if (last_round == 0 && first >= rest) return kNoValue;
    if (rounds == kNoValue) {
      for (int round = 0; round < last_round; round += sum.lanes) {
        rounds = AddTerms(sum, rounds, round + first, count);
        if (rounds == kNoValue) break;
      }
    }
    int lanes = first >= rest ? rounds : kNoValue;
    if (first + count <= rest && (rounds != kNoValue || last_round == 0)) {
      lanes = AddTerms(sum, rounds, last_round + first, count);
    }
    if (lanes != kNoValue) {
      for (int distance = 1; distance < count; distance *= 2) {
        lanes = code_.Add(ChainOp::kAdd, count, lanes,
                          SwapLanes(lanes, count, distance));
      }
      return lanes;
    }
    const int half = count / 2;
    const int left = SumOfLanes(sum, first, half, rounds);
    const int right = SumOfLanes(
        sum, first + half, half,
        rounds == kNoValue ? kNoValue : SwapLanes(rounds, count, half));
    return right == kNoValue ? left : code_.Add(ChainOp::kAdd, 1, left, right);
  }

  int SwapLanes(int value, int lanes, int distance) {
    return code_.AddWithNumber(ChainOp::kSwapLanes, lanes, value, distance);
  }

  ChainDraft& draft_;
  int rows_ahead_;
  ChainCode code_;
  int row_;
  HashMap<std::tuple<TensorKey, int, int>, int> pieces_;
  // Whether all the rows that it has read so far go on past a block.
  bool sees_past_block_ = true;
};

// Wide rows take longer, so fewer of them hide the wait for memory.
int RowsAhead(const ChainLink& link) {
  constexpr int kFloatsAhead = 1024;
  return std::clamp(kFloatsAhead / link.length, 4, kMostRowsAhead);
}

}  // namespace

std::optional<UnplacedStep> WriteChain(
    absl::Span<const ChainLink> links, const RowLayout& layout,
    absl::FunctionRef<bool(TensorKey)> is_from_outside) {
  ChainDraft draft = {layout, is_from_outside};
  std::vector<ChainSection> sections;
  for (const ChainLink& link : links) {
    for (int i = 0; i < std::ssize(link.step->outputs); ++i) {
      draft.producers[link.step->outputs[i]] = {&link, i};
    }
  }
  for (const ChainLink& link : links) {
    if (!link.has_table()) continue;
    ChainSection section = SectionWriter(draft, RowsAhead(link)).Prefetch(link);
    if (!section.code.empty()) sections.push_back(std::move(section));
  }
  sections.push_back(SectionWriter(draft).Compute(links));
  Chain& chain = draft.chain;
  if (chain.leading_input < 0 ||
      sections.back().code.size() > kMaxChainInstructions) {
    return std::nullopt;
  }
  chain.function = CompileChain(sections);
  if (!chain.function) return std::nullopt;

  UnplacedStep step = *links.front().step;
  chain.num_leading_dims = layout.num_leading();
  if (links.front().kind == ChainLink::Kind::kScatter) {
    chain.target = draft.Input(step.inputs[0]);
  } else {
    chain.row_dims = layout.RowDims(step.outputs[0]).value_or(Sizes());
  }
  step.inputs = std::move(draft.inputs);
  step.step.num_own_inputs = static_cast<int>(step.inputs.size());
  step.step.outputs[0].continued_input = chain.target;
  step.step.routine = MakeChainRoutine(std::move(chain));
  return step;
}

}  // namespace opforge
