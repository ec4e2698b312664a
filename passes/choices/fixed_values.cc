// Gives an input of a graph a value.

#include <cmath>
#include <cstring>

#include "absl/algorithm/container.h"
#include "graph/evaluate.h"
#include "graph/ir/input_contents.h"
#include "graph/status.h"
#include "graph/tensors/half.h"
#include "passes/choices/input_edits.h"

namespace opforge {
namespace {

bool HoldsNumbers(DataType dtype) {
  return IsInteger(dtype) || IsFloating(dtype) || dtype == DT_BOOL;
}

// Says whether element `at` of `to` now has that of `from`, rounding aside.
bool CopyNumber(const Tensor& from, int64_t at, Tensor& to) {
  const double number = from.DoubleAt(at);
  const auto narrow = static_cast<float>(number);
  switch (to.dtype()) {
    case DT_DOUBLE:
      to.mutable_data<double>()[at] = number;
      break;
    case DT_FLOAT:
      to.mutable_data<float>()[at] = narrow;
      break;
    case DT_FLOAT16:
      to.mutable_data<Float16>()[at] = Float16::From(narrow);
      break;
    case DT_BF16:
      to.mutable_data<BFloat16>()[at] = BFloat16::From(narrow);
      break;
    default: {
      const bool is_float = IsFloating(from.dtype());
      if (is_float && !(std::abs(number) < 0x1p63)) return false;
      const int64_t whole =
          is_float ? static_cast<int64_t>(number) : from.IntAt(at);
      if (to.dtype() == DT_BOOL && whole != 0 && whole != 1) return false;
      // Tensors are little-endian, so the first bytes are the low ones.
      const int bytes = ElementBytes(to.dtype());
      std::memcpy(to.mutable_data() + at * bytes, &whole, bytes);
      return to.DoubleAt(at) == number;
    }
  }
  return std::isfinite(to.DoubleAt(at)) == std::isfinite(number);
}

absl::StatusOr<Tensor> AsValueOfType(Tensor tensor, const ValueType& type) {
  if (!type.is_tensor() || !tensor.is_array()) {
    return Invalid("only a tensor can be given a value");
  }
  if (tensor.rank() == 0 && type.shape.NumElements() == 1) {
    OPFORGE_ASSIGN_OR_RETURN(tensor,
                             tensor.Reshaped(Sizes(type.shape.rank(), 1)));
  }
  if (tensor.dtype() != type.dtype && HoldsNumbers(tensor.dtype()) &&
      HoldsNumbers(type.dtype)) {
    OPFORGE_ASSIGN_OR_RETURN(Tensor converted,
                             Tensor::Allocate(type.dtype, tensor.dims()));
    for (int64_t at = 0; at < tensor.num_elements(); ++at) {
      if (CopyNumber(tensor, at, converted)) continue;
      return Invalid(tensor.DoubleAt(at), " does not fit ",
                     DataTypeName(type.dtype));
    }
    tensor = std::move(converted);
  }
  if (type.has_dtype() && !Fits(tensor, type)) {
    return Invalid("it is ", tensor.type().ToString(), ", but the graph takes ",
                   type.ToString());
  }
  return tensor;
}

absl::Status MakeConstant(Value& input, const Tensor& given) {
  const ValueType type =
      input.declared_type() != nullptr ? *input.declared_type() : ValueType();
  OPFORGE_ASSIGN_OR_RETURN(Tensor tensor, AsValueOfType(given, type));
  // Other inputs may have the same names.
  SizeReplacements sizes;
  for (int axis = 0; axis < type.shape.rank(); ++axis) {
    const Dim dim = type.shape[axis];
    if (!IsKind(dim, DimExpr::Kind::kSymbol)) continue;
    if (sizes.try_emplace(dim.expr(), tensor.dim(axis)).first->second !=
        tensor.dim(axis)) {
      return Invalid("it gives ", dim.ToString(), " two sizes");
    }
  }
  Graph& graph = input.graph();
  OPFORGE_RETURN_IF_ERROR(ReplaceSymbols(graph, sizes));
  // Stored shapes may rest on the default.
  if (input.is_constant()) ForgetShapesAfter({&input}, /*same_ranks=*/false);
  input.DeclareContents(nullptr);
  input.DeclareType(tensor.type());
  input.SetConstant(std::move(tensor));
  // Such a format lists every constant as an input, which no caller may feed.
  if (!graph.lists_constants_as_inputs()) graph.RemoveInput(&input);
  return absl::OkStatus();
}

}  // namespace

absl::Status FixInputValue(Graph& graph, absl::string_view name,
                           const Tensor& tensor) {
  const absl::Span<Value* const> inputs = graph.inputs();
  const auto* input = absl::c_find_if(
      inputs, [&](const Value* each) { return each->name() == name; });
  if (input == inputs.end()) return NoSuchInput(graph, name);
  absl::Status status = MakeConstant(**input, tensor);
  if (status.ok()) return status;
  return WithContext(absl::StrCat("the value of input '", name, "'"), status);
}

}  // namespace opforge
