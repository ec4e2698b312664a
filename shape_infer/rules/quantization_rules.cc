// Shape rules of the ops that quantize, pack or reinterpret elements.

#include <algorithm>
#include <bit>
#include <iterator>
#include <string>
#include <utility>

#include "absl/strings/str_join.h"
#include "graph/infer_context.h"
#include "ops_proto/domains.h"
#include "shape_infer/rules/list_argument.h"
#include "shape_infer/rules/operands.h"

namespace opforge::onnx {
namespace {

absl::Status CheckBlockScales(InferContext& context, int64_t block_size) {
  Shape blocks = context.shape(0);
  if (blocks.has_rank()) {
    OPFORGE_ASSIGN_OR_RETURN(
        const int axis,
        NormalizeAxis(context.attr("axis").AsInt(), blocks.rank()));
    blocks[axis] = CeilDiv(blocks[axis], block_size);
  }
  blocks =
      RequireShape(context, 1, blocks, "there must be a scale for each block");
  RequireShape(context, 2, blocks, "there must be a zero point for each block");
  return absl::OkStatus();
}

absl::Status CheckSliceScales(InferContext& context) {
  OPFORGE_RETURN_IF_ERROR(CheckRankBetween(context, 1, 0, 1));
  const Shape& input = context.shape(0);
  const Dim count = context.shape(1).NumElements();
  if (context.has_input(2)) {
    OPFORGE_RETURN_IF_ERROR(CheckRankBetween(context, 2, 0, 1));
    context.Unify(count, context.shape(2).NumElements(),
                  "there must be a zero point for each scale");
  }
  if (context.version() < 13) {
    RequireOneElement(context, 1, "there must be one scale before version 13");
  } else if (count != 1 && input.has_rank()) {
    // The axis means nothing if there turns out to be one scale.
    const absl::StatusOr<int> axis =
        NormalizeAxis(context.attr("axis").AsInt(), input.rank());
    if (!axis.ok() && count.is_constant()) return axis.status();
    RequireOneOrEach(
        context, 1, axis.ok() ? input[*axis] : 1,
        "there must be one scale, or one for each slice along axis");
  }
  return absl::OkStatus();
}

absl::Status InferLinearQuantization(InferContext& context) {
  context.SetShape(0, context.shape(0));
  const int64_t block_size = context.attr("block_size").AsInt();
  if (block_size < 0)
    return Invalid("block_size must not be negative, but is ", block_size);
  return block_size > 0 ? CheckBlockScales(context, block_size)
                        : CheckSliceScales(context);
}

absl::Status CheckBitCast(InferContext& context) {
  const DataType from = context.input(0).dtype;
  const DataType to = context.attr("to").AsType();
  if (from == DT_UNDEFINED || ElementBits(from) == ElementBits(to))
    return absl::OkStatus();
  return Invalid("the types must be equally wide, but ", DataTypeName(from),
                 " has ", ElementBits(from), " bits and ", DataTypeName(to),
                 " has ", ElementBits(to));
}

// Each group of so many codes takes so many bits.
struct CodeGroup {
  int64_t codes;
  int64_t bits;
};

absl::StatusOr<CodeGroup> ReadCodeGroup(const InferContext& context) {
  const AttrValue& bits = context.attr("bits");
  const AttrValue& radix = context.attr("radix");
  const AttrValue& codes = context.attr("group_size");
  if (bits.has_value() == radix.has_value() ||
      radix.has_value() != codes.has_value()) {
    return Invalid("either bits, or both radix and group_size, must be set");
  }
  if (bits.has_value()) {
    if (bits.AsInt() < 1 || bits.AsInt() > 8)
      return Invalid("bits must be from 1 to 8, but is ", bits.AsInt());
    return CodeGroup{1, bits.AsInt()};
  }
  if (radix.AsInt() < 2 || radix.AsInt() > 256 || codes.AsInt() < 1) {
    return Invalid("radix must be from 2 to 256, and group_size positive");
  }
  Dim combinations = 1;
  for (int64_t i = 0; i < codes.AsInt(); ++i) {
    combinations = combinations * radix.AsInt();
    if (!combinations.is_constant())
      return Invalid("radix to the power of group_size must fit 63 bits");
  }
  return CodeGroup{codes.AsInt(),
                   static_cast<int64_t>(std::bit_width(
                       static_cast<uint64_t>(combinations.value() - 1)))};
}

Dim PackedWords(Dim codes, CodeGroup group, DataType word) {
  return CeilDiv(CeilDiv(codes, group.codes) * group.bits, ElementBits(word));
}

// Pack, and with a second input Unpack.
absl::Status InferPacking(InferContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(const CodeGroup group, ReadCodeGroup(context));
  Shape result = context.shape(0);
  if (!result.has_rank()) return absl::OkStatus();
  OPFORGE_ASSIGN_OR_RETURN(
      const int axis,
      NormalizeAxis(context.attr("axis").AsInt(), result.rank()));
  if (context.has_input(1)) {
    const Dim count = context.scalar(1);
    const Dim words = PackedWords(count, group, context.input(0).dtype);
    if (words == Dim::Overflow()) return Invalid("count is too large");
    context.Unify(std::exchange(result[axis], count), words,
                  "X must have just the words that count codes take");
  } else {
    result[axis] = PackedWords(result[axis], group, context.output(0).dtype);
  }
  context.SetShape(0, std::move(result));
  return absl::OkStatus();
}

struct BlockFormat {
  const char* name;
  int elements;
  int bytes;
};

constexpr BlockFormat kBlockFormats[] = {
    {"gguf:q1_0", 128, 18},    {"gguf:q2_0", 64, 18},
    {"gguf:q4_0", 32, 18},     {"gguf:q4_1", 32, 20},
    {"gguf:q5_0", 32, 22},     {"gguf:q5_1", 32, 24},
    {"gguf:q8_0", 32, 34},     {"gguf:q8_1", 32, 36},
    {"gguf:q2_k", 256, 84},    {"gguf:q3_k", 256, 110},
    {"gguf:q4_k", 256, 144},   {"gguf:q5_k", 256, 176},
    {"gguf:q6_k", 256, 210},   {"gguf:q8_k", 256, 292},
    {"gguf:iq1_s", 256, 50},   {"gguf:iq1_m", 256, 56},
    {"gguf:iq2_xxs", 256, 66}, {"gguf:iq2_xs", 256, 74},
    {"gguf:iq2_s", 256, 82},   {"gguf:iq3_xxs", 256, 98},
    {"gguf:iq3_s", 256, 110},  {"gguf:iq4_nl", 32, 18},
    {"gguf:iq4_xs", 256, 136}, {"gguf:tq1_0", 256, 54},
    {"gguf:tq2_0", 256, 66},   {"gguf:mxfp4", 32, 17},
    {"gguf:nvfp4", 64, 36}};

absl::Status CheckDequantizePacked(InferContext& context) {
  const std::string& name = context.attr("format").AsString();
  const BlockFormat* format = std::find_if(
      std::begin(kBlockFormats), std::end(kBlockFormats),
      [&](const BlockFormat& known) { return name == known.name; });
  if (format == std::end(kBlockFormats)) {
    return Invalid(
        "format is '", name, "', but must be one of: ",
        absl::StrJoin(kBlockFormats, ", ",
                      [](std::string* out, const BlockFormat& known) {
                        out->append(known.name);
                      }));
  }
  const Shape& shape = context.output(0).shape;
  if (shape.rank() == 0) return Invalid("shape must not be empty");
  context.RequireDivisible(DimAt(shape, -1), format->elements,
                           "a row must hold whole blocks");
  RequireShape(
      context, 0,
      {FloorDiv(shape.NumElements(), format->elements) * format->bytes},
      "x must have just the bytes of the blocks");
  return absl::OkStatus();
}

REG_SHAPE_RULE(QuantizeLinear, InferLinearQuantization);
REG_SHAPE_RULE(DequantizeLinear, InferLinearQuantization);
REG_SHAPE_RULE(BitCast, CheckBitCast);
REG_SHAPE_RULE(Pack, InferPacking);
REG_SHAPE_RULE(Unpack, InferPacking);
REG_SHAPE_RULE(DequantizePacked, CheckDequantizePacked);

}  // namespace
}  // namespace opforge::onnx
