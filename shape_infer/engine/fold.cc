#include "shape_infer/engine/fold.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "graph/dims/dim_expr.h"
#include "graph/evaluate.h"
#include "graph/kernel.h"
#include "shape_infer/engine/knowledge.h"

namespace opforge {
namespace {

using Tensors = absl::InlinedVector<Tensor, 2>;

bool IsMoved(const Node& node, const Kernel& kernel, int index) {
  return std::any_of(kernel.moved_ports.begin(), kernel.moved_ports.end(),
                     [&](const std::string& name) {
                       const int port = node.op().FindInput(name);
                       if (port < 0) return false;
                       const PortRange range = node.InputRange(port);
                       return range.begin <= index && index < range.end();
                     });
}

// Says whether a kernel gave the elements. Only a fault of the model is an
// error; after any other failure, the elements just stay unknown.
absl::StatusOr<bool> Outcome(const absl::Status& status) {
  if (absl::IsInvalidArgument(status)) return status;
  return status.ok();
}

// Inference may leave a size open that a run's rule gives or refuses, and a
// kernel relies on that rule.
absl::Status RunOnConstants(const FoldRequest& request, const Kernel& kernel,
                            absl::Span<Tensor> results) {
  const Node& node = request.context.node();
  const absl::Span<const ValueType> types = request.output_types;
  if (std::all_of(types.begin(), types.end(), [](const ValueType& type) {
        return type.shape.is_static();
      })) {
    return RunKernel(node, kernel, request.constants, types, results);
  }
  absl::InlinedVector<DataType, 2> dtypes;
  for (const ValueType& type : types) dtypes.push_back(type.dtype);
  return EvaluateNode(node, kernel, request.constants, dtypes, results);
}

absl::StatusOr<bool> FoldConstants(const FoldRequest& request,
                                   absl::Span<Knowledge* const> outputs) {
  const Kernel* kernel = SelectKernel(
      request.context.node(), request.input_types, request.output_types,
      [](const Kernel& candidate) { return candidate.pure; });
  if (kernel == nullptr) return false;
  Tensors results(outputs.size());
  const absl::Status status =
      RunOnConstants(request, *kernel, absl::MakeSpan(results));
  for (size_t i = 0; status.ok() && i < outputs.size(); ++i) {
    if (outputs[i] == nullptr) continue;
    if (!outputs[i]->type.shape.is_static())
      outputs[i]->type = results[i].type();
    if (results[i].num_elements() <= kMaxTrackedElements) {
      outputs[i]->elements = std::move(results[i]);
    }
  }
  return Outcome(status);
}

// Whether the int64 tensor can be read as Dim words as it is.
bool IsWords(const Tensor* tensor) {
  if (tensor == nullptr || tensor->dtype() != DT_INT64) return false;
  const absl::Span<const Dim> words = tensor->elements<Dim>();
  return std::all_of(words.begin(), words.end(),
                     [](Dim word) { return word.is_constant(); });
}

// The input as Dim words, kept in `storage` if need be; null if it is too
// large.
const Tensor* InputAsWords(const FoldRequest& request, int index,
                           Tensor& storage) {
  if (IsWords(request.constants[index])) return request.constants[index];
  const Knowledge& input = request.context.reasoner()->Input(index);
  if (input.symbolic) {
    // An unknown element gets its symbol before it is copied anywhere.
    const absl::Span<const Dim> words = input.elements.elements<Dim>();
    if (std::find(words.begin(), words.end(), Dim::Unknown()) == words.end())
      return &input.elements;
  }
  const std::optional<Dims> elements =
      request.context.reasoner()->Elements(index, true);
  if (!elements) return nullptr;
  storage = Tensor::Copy(DT_INT64, input.type.shape.ToSizes(), elements->data(),
                         elements->size() * sizeof(Dim))
                .value_or(Tensor());
  return storage.has_value() ? &storage : nullptr;
}

absl::StatusOr<bool> MoveSymbols(const FoldRequest& request,
                                 absl::Span<Knowledge* const> outputs) {
  const Node& node = request.context.node();
  const Kernel* kernel = SelectKernel(
      node, request.input_types, request.output_types,
      [](const Kernel& candidate) { return !candidate.moved_ports.empty(); });
  if (kernel == nullptr) return false;

  absl::InlinedVector<const Tensor*, 8> inputs(request.constants.begin(),
                                               request.constants.end());
  absl::InlinedVector<Tensor, 4> storage(inputs.size());
  for (int i = 0; i < node.num_inputs(); ++i) {
    if (node.input(i) == nullptr) continue;
    if (IsMoved(node, *kernel, i)) {
      inputs[i] = InputAsWords(request, i, storage[i]);
    }
    if (inputs[i] == nullptr) return false;
  }
  absl::InlinedVector<ValueType, 2> types(request.output_types.begin(),
                                          request.output_types.end());
  for (ValueType& type : types) type.dtype = DT_INT64;
  Tensors results(outputs.size());
  const absl::Status status =
      RunKernel(node, *kernel, inputs, types, absl::MakeSpan(results));
  for (size_t i = 0; status.ok() && i < outputs.size(); ++i) {
    if (outputs[i] == nullptr) continue;
    Knowledge& output = *outputs[i];
    if (output.type.dtype == DT_INT64) {
      output.symbolic = !IsWords(&results[i]);
      output.elements = std::move(results[i]);
    } else {
      StoreElements(results[i].elements<Dim>(), output);
    }
  }
  return Outcome(status);
}

absl::StatusOr<bool> FoldElements(const FoldRequest& request,
                                  absl::Span<Knowledge* const> outputs) {
  if (request.context.node().op().kernels.empty()) return false;
  bool all_constant = true;
  for (size_t i = 0; i < request.constants.size(); ++i) {
    all_constant &=
        request.input_types[i] == nullptr || request.constants[i] != nullptr;
  }
  for (const ValueType& type : request.output_types) {
    // On constants, a size that depends on the data is worth finding too.
    const bool small =
        TrackedCount(type) ||
        (all_constant && type.is_tensor() &&
         BoundsOf(type.shape.NumElements()).upper <= kMaxTrackedElements);
    if (!small) return false;
  }
  return all_constant ? FoldConstants(request, outputs)
                      : MoveSymbols(request, outputs);
}

// A product of different sizes counts elements, and so fits 64 bits. A huge
// factor or a high power shows other arithmetic, such as a hash of a size.
bool MayLeave64Bits(Dim element) {
  constexpr int kBitsPerPower = 16;
  const Polynomial polynomial(element);
  for (const Polynomial::Term& term : polynomial.terms) {
    const Dims factors = FactorsOf(term.monomial);
    int64_t power = 0;
    for (const Dim factor : factors) {
      power = std::max<int64_t>(
          power, std::count(factors.begin(), factors.end(), factor));
    }
    const double magnitude = std::abs(static_cast<double>(term.coefficient));
    if (std::log2(magnitude) + (power + 1.0) * kBitsPerPower >= 63) return true;
  }
  return std::abs(static_cast<double>(polynomial.constant)) >= 0x1p62;
}

// Value rules compute with unbounded integers, and a run does not.
Dim UnlessItMayWrap(Dim element, DataType type) {
  if (element.is_unknown()) return element;
  const Interval bounds = BoundsOf(element);
  bool fits = true;
  if (type == DT_INT32) {
    fits = bounds.lower >= std::numeric_limits<int32_t>::min() &&
           bounds.upper <= std::numeric_limits<int32_t>::max();
  } else if (type == DT_INT64 && element.is_symbolic()) {
    fits = !MayLeave64Bits(element);
  }
  return fits ? element : Dim::Unknown();
}

// Drops what a value rule found, wherever a run may compute something else.
void KeepExactElements(Knowledge& output, DimTable& table) {
  const DataType type = output.type.dtype;
  output.least = UnlessItMayWrap(output.least, type);
  output.greatest = UnlessItMayWrap(output.greatest, type);
  if (!output.elements.has_value() || !(output.symbolic || IsFloating(type))) {
    return;
  }
  std::optional<Dims> elements = ElementsAsDims(output, table);
  if (!elements) return;
  bool changed = false;
  for (Dim& element : *elements) {
    // A value rule does not follow the sign of a float's zero.
    const Dim kept = IsFloating(type) && element == 0
                         ? Dim::Unknown()
                         : UnlessItMayWrap(element, type);
    changed |= std::exchange(element, kept) != kept;
  }
  if (changed) StoreElements(*elements, output);
}

}  // namespace

absl::Status InferElements(const FoldRequest& request,
                           absl::Span<Knowledge* const> outputs) {
  InferContext& context = request.context;
  const bool exact = context.reasoner()->is_exact();
  OPFORGE_ASSIGN_OR_RETURN(const bool folded, FoldElements(request, outputs));
  const Op& op = context.node().op();
  if (folded || !op.value_rule || op.traits.legacy) return absl::OkStatus();
  absl::Status status = ApplyRule(op.value_rule, context);
  for (Knowledge* output : outputs) {
    if (exact && output != nullptr) {
      KeepExactElements(*output, context.reasoner()->dim_table());
    }
  }
  return status;
}

}  // namespace opforge
