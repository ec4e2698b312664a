// What the equations of ONNX Runtime's own ops cannot say: shapes that depend
// on an element type, types that depend on an attribute, and subgraphs.

#include <utility>
#include <vector>

#include "graph/evaluation/reasoner.h"
#include "graph/infer_context.h"
#include "graph/ir.h"
#include "ops_proto/domains.h"
#include "shape_infer/rules/operands.h"

namespace opforge::microsoft {
namespace {

absl::Status SetStashType(InferContext& context) {
  constexpr int64_t kOnnxDouble = 11;
  if (context.has_output("inv_std_var")) {
    context.output("inv_std_var").dtype =
        context.attr("stash_type").AsInt() == kOnnxDouble ? DT_DOUBLE
                                                          : DT_FLOAT;
  }
  return absl::OkStatus();
}

absl::Status SetHashType(InferContext& context) {
  context.output("Y").dtype =
      context.attr("positive").AsInt() == 1 ? DT_UINT32 : DT_INT32;
  return absl::OkStatus();
}

absl::Status SetSumType(InferContext& context) {
  const DataType a = context.input("A").dtype;
  const DataType b = context.input("B").dtype;
  if (a == DT_INT16 || b == DT_INT16) context.output("Y").dtype = DT_INT32;
  if (a == DT_UINT16 && b == DT_UINT16) context.output("Y").dtype = DT_UINT32;
  return absl::OkStatus();
}

// ONNX Runtime picks its kernel by the type that the model stores for `qk`.
absl::Status SetScoreType(InferContext& context) {
  if (const Value* scores = context.node().output("qk")) {
    const ValueType* stored = scores->declared_type();
    context.output("qk").dtype = stored != nullptr && stored->has_dtype()
                                     ? stored->dtype
                                     : context.input("query").dtype;
  }
  return absl::OkStatus();
}

// Zero points of uint8 are packed like the weights, and others are not.
absl::Status CheckBlockZeroPoints(InferContext& context) {
  if (!context.has_input("zero_points") ||
      !context.input("zero_points").has_dtype() ||
      context.attr("weight_prepacked").AsInt() != 0 ||
      !Holds(NotEqual(context.shape("B").NumElements(), 0))) {
    return absl::OkStatus();
  }
  const Dim columns = context.attr("N").AsInt();
  Dim each =
      CeilDiv(context.attr("K").AsInt(), context.attr("block_size").AsInt());
  const ValueType& given = context.input("zero_points");
  if (given.dtype == DT_UINT8) {
    each = CeilDiv(each * context.attr("bits").AsInt(), 8);
  }
  RequireShape(
      context, "zero_points",
      given.shape.rank() == 1 ? Shape{columns * each} : Shape{columns, each},
      "there must be a zero point for each block");
  return absl::OkStatus();
}

// Checks the scales and zero points of a table whose codes have the shape
// `codes`, and lie `per_byte` to a byte.
absl::Status CheckTableScales(InferContext& context, const Shape& codes,
                              int64_t per_byte) {
  OPFORGE_ASSIGN_OR_RETURN(const int axis,
                           NormalizeAxis(context.attr("quantize_axis").AsInt(),
                                         codes.rank(), "quantize_axis"));
  const DataType dtype = context.input("data").dtype;
  const int64_t block = context.attr("block_size").AsInt();
  const bool is_whole_axis = block == 0 && !IsInteger(dtype);
  if (!is_whole_axis && (block < 16 || (block & (block - 1)) != 0)) {
    return Invalid("block_size must be a power of two from 16, but is ", block);
  }
  Shape blocks = codes;
  blocks[axis] = is_whole_axis ? 1 : CeilDiv(codes[axis], block);
  constexpr char kRule[] = "there must be a scale for each block";
  if (IsFloating(dtype)) {
    if (context.has_input("zero_points")) {
      return Invalid("a table of floats takes no zero_points");
    }
    OPFORGE_ASSIGN_OR_RETURN(const Shape scales,
                             context.ShapeOfRank("scales", codes.rank()));
    context.Unify(blocks[axis], scales[axis], kRule);
    context.RequireBroadcastsTo(scales, blocks, kRule);
    return absl::OkStatus();
  }
  RequireShape(context, "scales", blocks, kRule);
  blocks[axis] = CeilDiv(blocks[axis], per_byte);
  RequireShape(context, "zero_points", blocks,
               "there must be a zero point for each block");
  return absl::OkStatus();
}

absl::Status InferQuantizedGather(InferContext& context) {
  const ValueType& data = context.input("data");
  if (!data.has_dtype() || !data.shape.has_rank()) return absl::OkStatus();
  Shape codes = data.shape;
  OPFORGE_ASSIGN_OR_RETURN(const int axis,
                           NormalizeAxis(context.attr("gather_axis").AsInt(),
                                         codes.rank(), "gather_axis"));
  int64_t per_byte = 1;
  if (data.dtype == DT_UINT8) {
    const int64_t bits = context.attr("bits").AsInt();
    if (bits != 2 && bits != 4 && bits != 8) {
      return Invalid("bits must be 2, 4 or 8, but is ", bits);
    }
    if (axis != 0) return Invalid("gather_axis must be 0 for a uint8 table");
    per_byte = 8 / bits;
    codes.dims().back() = codes.dims().back() * per_byte;
  }
  OPFORGE_RETURN_IF_ERROR(CheckTableScales(context, codes, per_byte));
  const Shape& indices = context.shape("indices");
  if (!indices.has_rank()) return absl::OkStatus();
  Dims& dims = codes.dims();
  dims.insert(dims.erase(dims.begin() + axis), indices.dims().begin(),
              indices.dims().end());
  context.SetShape("output", codes);
  return absl::OkStatus();
}

absl::Status InferQuantizedConcat(InferContext& context) {
  constexpr int kFirst = 2;
  if ((context.num_inputs() - kFirst) % 3 != 0) {
    return Invalid("each input must come with a scale and a zero point");
  }
  Shape result;
  Dim length = 0;
  int axis = 0;
  for (int i = kFirst; i < context.num_inputs(); i += 3) {
    Shape part = context.shape(i);
    if (!part.has_rank()) {
      length = Dim::Unknown();
      continue;
    }
    OPFORGE_ASSIGN_OR_RETURN(
        axis, NormalizeAxis(context.attr("axis").AsInt(), part.rank()));
    const bool is_empty = part.NumElements() == 0;
    const Dim along = std::exchange(part[axis], Dim::Unknown());
    if (is_empty) {
      // ONNX Runtime does not compare an empty input with the others.
      if (along != 0) length = Dim::Unknown();
      continue;
    }
    length = length + along;
    result =
        context.Unify(result, part, "the inputs must agree except along axis");
    OPFORGE_RETURN_IF_ERROR(context.status());
  }
  if (result.has_rank()) result[axis] = length;
  context.SetShape("Y", result);
  return absl::OkStatus();
}

// A search feeds its subgraphs by their inputs' names, with other sizes at each
// step. So only the types and ranks that they declare, and their fixed sizes,
// are known.
absl::Status InferSearchSteps(InferContext& context) {
  Reasoner* reasoner = context.reasoner();
  if (reasoner == nullptr) return absl::OkStatus();
  for (const Node::Subgraph& subgraph : context.node().subgraphs()) {
    std::vector<Knowledge> inputs;
    for (const Value* input : subgraph.graph->inputs()) {
      if (input->is_constant()) break;
      ValueType& type = inputs.emplace_back().type;
      if (input->declared_type() != nullptr) type = *input->declared_type();
      for (Dim& dim : type.shape.dims()) {
        if (!dim.is_constant()) dim = Dim::Unknown();
      }
    }
    reasoner->InferSubgraph(*subgraph.graph, absl::MakeSpan(inputs),
                            Reasoner::Visit::kLoop, {});
  }
  return absl::OkStatus();
}

REG_SHAPE_RULE(MurmurHash3, SetHashType);
REG_SHAPE_RULE(MatMulInteger16, SetSumType);
REG_SHAPE_RULE(MultiHeadAttention, SetScoreType);
REG_SHAPE_RULE(DecoderMaskedMultiHeadAttention, SetScoreType);
REG_SHAPE_RULE(MatMulNBits, CheckBlockZeroPoints);
REG_SHAPE_RULE(GatherBlockQuantized, InferQuantizedGather);
REG_SHAPE_RULE(QLinearConcat, InferQuantizedConcat);
REG_SHAPE_RULE(GreedySearch, InferSearchSteps);
REG_SHAPE_RULE(Sampling, InferSearchSteps);
REG_SHAPE_RULE(BeamSearch, InferSearchSteps);
REG_SHAPE_RULE(WhisperBeamSearch, InferSearchSteps);

}  // namespace
}  // namespace opforge::microsoft

namespace opforge::onnx {
REG_SHAPE_RULE(SimplifiedLayerNormalization, microsoft::SetStashType);
}  // namespace opforge::onnx
