#include "shape_infer/engine/knowledge.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "graph/dims/dim_expr.h"
#include "graph/evaluation/element_math.h"
#include "graph/evaluation/narrow_types.h"
#include "graph/ir/input_contents.h"

namespace opforge {
namespace {

// Floats finer than this many binary places are not followed.
constexpr int kMaxFractionBits = 10;

absl::Span<const Dim> SymbolicElements(const Knowledge& knowledge) {
  return knowledge.symbolic ? knowledge.elements.elements<Dim>()
                            : absl::Span<const Dim>();
}

Dim FloatAsDim(double value, DimTable& table) {
  const double scaled = std::ldexp(value, kMaxFractionBits);
  if (!(std::abs(scaled) < 0x1p62) || scaled != std::floor(scaled) ||
      (value == 0 && std::signbit(value))) {
    return Dim::Unknown();
  }
  return MakeFraction(static_cast<int64_t>(scaled), 1 << kMaxFractionBits,
                      table);
}

// Gives nothing unless `dim` is a number that a float holds exactly.
std::optional<double> DimAsFloat(Dim dim) {
  const auto [top, bottom] = Ratio(dim);
  if (!top.is_constant() || !bottom.is_constant() ||
      !Holds(LessEqual(FloatPeakOf(dim), kFloatRange.greatest))) {
    return std::nullopt;
  }
  return static_cast<double>(top.value()) / static_cast<double>(bottom.value());
}

template <typename T>
bool FillIntegers(absl::Span<const Dim> elements, Tensor& tensor) {
  T* out = tensor.mutable_data<T>();
  for (const Dim dim : elements) *out++ = static_cast<T>(dim.value());
  return true;
}

template <typename T>
bool FillFloats(absl::Span<const Dim> elements, Tensor& tensor) {
  T* out = tensor.mutable_data<T>();
  for (const Dim dim : elements) *out++ = static_cast<T>(*DimAsFloat(dim));
  return true;
}

bool FillConstants(absl::Span<const Dim> elements, Tensor& tensor) {
  if (tensor.dtype() == DT_FLOAT) return FillFloats<float>(elements, tensor);
  if (tensor.dtype() == DT_DOUBLE) return FillFloats<double>(elements, tensor);
  if (!IsInteger(tensor.dtype()) && tensor.dtype() != DT_BOOL) return false;
  switch (ElementBytes(tensor.dtype())) {
    case 1:
      return FillIntegers<uint8_t>(elements, tensor);
    case 2:
      return FillIntegers<uint16_t>(elements, tensor);
    case 4:
      return FillIntegers<uint32_t>(elements, tensor);
    default:
      return FillIntegers<uint64_t>(elements, tensor);
  }
}

}  // namespace

void ValueStates::Forget(size_t begin, size_t end) {
  end = std::min(end, chunks_.size() * kChunkSize);
  for (size_t id = begin; id < end; ++id) {
    (*chunks_[id / kChunkSize])[id % kChunkSize] = {};
  }
}

void ValueStates::Grow(size_t id) {
  while (id / kChunkSize >= chunks_.size()) {
    chunks_.push_back(
        std::make_unique_for_overwrite<std::array<ValueState, kChunkSize>>());
  }
}

void ForEachDim(const Knowledge& knowledge,
                absl::FunctionRef<void(Dim)> visit) {
  const ValueType& type = knowledge.type;
  for (const Dim dim : type.shape.dims()) visit(dim);
  for (const Dim dim : SymbolicElements(knowledge)) visit(dim);
  for (const Dim dim : {type.length, knowledge.least, knowledge.greatest}) {
    visit(dim);
  }
  for (const auto& [least, greatest] : knowledge.column_extremes) {
    visit(least);
    visit(greatest);
  }
  if (type.items == nullptr) return;
  for (const Shape& item : *type.items) {
    for (const Dim dim : item.dims()) visit(dim);
  }
}

ValueType MapDims(ValueType type, absl::FunctionRef<Dim(Dim)> map) {
  for (Dim& dim : type.shape.dims()) dim = map(dim);
  if (type.is_tensor()) return type;
  type.length = map(type.length);
  if (type.items != nullptr) {
    auto items = std::make_shared<std::vector<Shape>>(*type.items);
    for (Shape& item : *items) {
      for (Dim& dim : item.dims()) dim = map(dim);
    }
    type.items = std::move(items);
  }
  return type;
}

Knowledge MapDims(const Knowledge& knowledge, absl::FunctionRef<Dim(Dim)> map) {
  Knowledge result = {.type = MapDims(knowledge.type, map),
                      .least = map(knowledge.least),
                      .greatest = map(knowledge.greatest)};
  for (const auto& [least, greatest] : knowledge.column_extremes) {
    result.column_extremes.emplace_back(map(least), map(greatest));
  }
  if (!knowledge.symbolic) {
    result.elements = knowledge.elements;
    return result;
  }
  Dims elements;
  for (const Dim dim : SymbolicElements(knowledge))
    elements.push_back(map(dim));
  StoreElements(elements, result);
  return result;
}

bool IsResolved(const Knowledge& knowledge, DimTable& table) {
  const auto stays = [&](Dim dim) { return table.Resolve(dim) == dim; };
  if (!knowledge.type.is_tensor()) {
    bool all_stay = true;
    ForEachDim(knowledge, [&](Dim dim) { all_stay &= stays(dim); });
    return all_stay;
  }
  const Dims& dims = knowledge.type.shape.dims();
  const absl::Span<const Dim> elements = SymbolicElements(knowledge);
  for (const Dim dim : dims) {
    if (!stays(dim)) return false;
  }
  return elements.empty() ||
         std::all_of(elements.begin(), elements.end(), stays);
}

ValueType Resolved(const ValueType& type, DimTable& table) {
  return MapDims(type, [&](Dim dim) { return table.Resolve(dim); });
}

Knowledge Resolved(const Knowledge& knowledge, DimTable& table) {
  return MapDims(knowledge, [&](Dim dim) { return table.Resolve(dim); });
}

int64_t UpperBoundOf(Dim dim) {
  const Dim resolved =
      dim.is_symbolic() ? dim.expr()->table->Resolve(dim) : dim;
  return std::min(BoundsOf(dim).upper, BoundsOf(resolved).upper);
}

bool SameKnowledge(const Knowledge& a, const Knowledge& b) {
  return a.type == b.type && a.symbolic == b.symbolic &&
         a.elements == b.elements && a.least == b.least &&
         a.greatest == b.greatest && a.column_extremes == b.column_extremes;
}

std::optional<int64_t> TrackedCount(const ValueType& type) {
  if (!type.is_tensor() || !type.shape.has_rank()) return std::nullopt;
  int64_t count = 1;
  for (const Dim dim : type.shape.dims()) {
    if (!dim.is_constant() || dim.value() > kMaxTrackedElements) {
      return std::nullopt;
    }
    count *= dim.value();
    if (count > kMaxTrackedElements) return std::nullopt;
  }
  return count;
}

std::optional<Dims> ElementsAsDims(const Knowledge& knowledge,
                                   DimTable& table) {
  const Tensor& tensor = knowledge.elements;
  if (knowledge.symbolic) {
    const absl::Span<const Dim> elements = SymbolicElements(knowledge);
    return Dims(elements.begin(), elements.end());
  }
  const DataType dtype = tensor.dtype();
  if (!IsInteger(dtype) && !IsFloating(dtype) && dtype != DT_BOOL) {
    return std::nullopt;
  }
  Dims elements;
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    if (IsFloating(dtype)) {
      elements.push_back(FloatAsDim(tensor.DoubleAt(i), table));
    } else if (dtype == DT_UINT64 && tensor.data<uint64_t>()[i] >> 63 != 0) {
      elements.push_back(Dim::Unknown());
    } else {
      elements.push_back(tensor.IntAt(i));
    }
  }
  return elements;
}

void StoreElements(absl::Span<const Dim> elements, Knowledge& knowledge) {
  const ValueType& type = knowledge.type;
  if (TrackedCount(type) != static_cast<int64_t>(elements.size())) return;
  const bool is_float = IsFloating(type.dtype);
  const bool all_constant =
      std::all_of(elements.begin(), elements.end(), [&](Dim dim) {
        return dim.is_constant() || (is_float && DimAsFloat(dim).has_value());
      });
  const Sizes sizes = type.shape.ToSizes();
  absl::StatusOr<Tensor> tensor;
  if (all_constant) tensor = Tensor::Allocate(type.dtype, sizes);
  knowledge.symbolic = !tensor.ok() || !FillConstants(elements, *tensor);
  if (knowledge.symbolic) {
    tensor = Tensor::Copy(DT_INT64, sizes, elements.data(),
                          elements.size() * sizeof(Dim));
  }
  knowledge.elements = std::move(tensor).value_or(Tensor());
  knowledge.symbolic &= knowledge.elements.has_value();
}

std::unique_ptr<InputContents> ContentsOf(const Knowledge& knowledge) {
  const absl::Span<const Dim> elements = SymbolicElements(knowledge);
  InputContents contents = {
      .constant = knowledge.symbolic ? Tensor() : knowledge.elements,
      .elements = {elements.begin(), elements.end()},
      .least = knowledge.least,
      .greatest = knowledge.greatest,
      .column_extremes = knowledge.column_extremes};
  bool is_known = contents.constant.has_value();
  contents.ForEachDim([&](Dim dim) { is_known |= !dim.is_unknown(); });
  return is_known && knowledge.type.is_tensor()
             ? std::make_unique<InputContents>(std::move(contents))
             : nullptr;
}

Knowledge KnowledgeOfInput(ValueType type, const InputContents* contents) {
  Knowledge knowledge = {.type = std::move(type)};
  if (contents == nullptr || !knowledge.type.is_tensor()) return knowledge;
  const DataType dtype = knowledge.type.dtype;
  if (contents->constant.has_value()) {
    if (contents->constant.type() == knowledge.type &&
        TrackedCount(knowledge.type)) {
      knowledge.elements = contents->constant;
    }
  } else if (!contents->elements.empty()) {
    const bool has_fraction = std::any_of(
        contents->elements.begin(), contents->elements.end(),
        [](Dim dim) { return IsKind(dim, DimExpr::Kind::kFraction); });
    if (IsFloating(dtype) ||
        (!has_fraction && (IsInteger(dtype) || dtype == DT_BOOL))) {
      StoreElements(contents->elements, knowledge);
    }
  } else if (IsInteger(dtype)) {
    knowledge.least = contents->least;
    knowledge.greatest = contents->greatest;
    const Dims& dims = knowledge.type.shape.dims();
    if (!dims.empty() && dims.back() == std::ssize(contents->column_extremes)) {
      knowledge.column_extremes = contents->column_extremes;
    }
  }
  return knowledge;
}

std::pair<Dim, Dim> ExtremesOf(const Knowledge& knowledge) {
  const Tensor& tensor = knowledge.elements;
  if (!tensor.has_value()) return {knowledge.least, knowledge.greatest};
  if (!IsSignedInteger(knowledge.type.dtype)) return {};
  Dim least;
  Dim greatest;
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    const Dim element =
        knowledge.symbolic ? tensor.data<Dim>()[i] : Dim(tensor.IntAt(i));
    least = i == 0 ? element : Min(least, element);
    greatest = i == 0 ? element : Max(greatest, element);
  }
  return {least, greatest};
}

}  // namespace opforge
