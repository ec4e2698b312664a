#ifndef OPFORGE_SHAPE_INFER_ENGINE_KNOWLEDGE_H_
#define OPFORGE_SHAPE_INFER_ENGINE_KNOWLEDGE_H_

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "graph/dims/dim_table.h"
#include "graph/evaluation/reasoner.h"
#include "graph/ir/value.h"

namespace opforge {

// What inference keeps about a value.
struct ValueState {
  // This stays as it was inferred. Facts that are learned later are applied
  // each time that it is read, so that they can be taken back.
  Knowledge knowledge;
  // How many loops are around the value.
  int loop_depth = 0;
  // Which call of ShapeInference::Run() last changed it, counting from 1.
  int changed_in_run = 0;
  // While DimTable::epoch() equals this, no fact changes `knowledge`.
  int64_t resolved_in_epoch = -1;
  // The symbols that stand for its unknown elements. Later calls reuse them.
  std::vector<Dim> symbols;
};

// Holds a state for each Value::id(). References stay valid as it grows.
class ValueStates {
 public:
  ValueState& operator[](const Value& value) {
    const auto id = static_cast<size_t>(value.id());
    if (id / kChunkSize >= chunks_.size()) Grow(id);
    return (*chunks_[id / kChunkSize])[id % kChunkSize];
  }
  // Frees the ids from `begin` up to `end` for other values.
  void Forget(size_t begin, size_t end);

 private:
  static constexpr size_t kChunkSize = 64;
  void Grow(size_t id);

  std::vector<std::unique_ptr<std::array<ValueState, kChunkSize>>> chunks_;
};

// These visit every dim: in shapes, lengths, symbolic elements and extremes.
void ForEachDim(const Knowledge& knowledge, absl::FunctionRef<void(Dim)> visit);
ValueType MapDims(ValueType type, absl::FunctionRef<Dim(Dim)> map);
Knowledge MapDims(const Knowledge& knowledge, absl::FunctionRef<Dim(Dim)> map);

// Whether the facts leave every dim in it as it is.
bool IsResolved(const Knowledge& knowledge, DimTable& table);
// These give a copy with the facts applied: [n, k] becomes [n, 8] if k == 8.
ValueType Resolved(const ValueType& type, DimTable& table);
Knowledge Resolved(const Knowledge& knowledge, DimTable& table);

// The tighter of the bounds of `dim` as it is and with the facts applied.
int64_t UpperBoundOf(Dim dim);

bool SameKnowledge(const Knowledge& a, const Knowledge& b);

// The number of elements, if it is static and small enough to follow them.
std::optional<int64_t> TrackedCount(const ValueType& type);

// The elements as Dims, with floats as fractions or unknown. Nothing if they
// are not known, or are not numbers.
std::optional<Dims> ElementsAsDims(const Knowledge& knowledge, DimTable& table);

// Sets the elements: as an ordinary tensor if all are constants that fit the
// type, and otherwise as symbolic ones. Does nothing if the shape holds another
// count.
void StoreElements(absl::Span<const Dim> elements, Knowledge& knowledge);

// These convert between what is known of a value's elements and what an input
// is declared to hold. The first gives null if nothing is known. The second
// ignores contents that do not fit the type.
std::unique_ptr<InputContents> ContentsOf(const Knowledge& knowledge);
Knowledge KnowledgeOfInput(ValueType type, const InputContents* contents);

// Gives the least and the greatest element. Either may be unknown.
std::pair<Dim, Dim> ExtremesOf(const Knowledge& knowledge);

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_ENGINE_KNOWLEDGE_H_
