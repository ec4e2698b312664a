// Shape rules of the ops that pack small codes into words, or unpack them.

#include <algorithm>
#include <bit>
#include <iterator>
#include <string>
#include <utility>

#include "absl/strings/str_join.h"
#include "graph/infer_context.h"
#include "ops_proto/domains.h"
#include "shape_infer/rules/operands.h"

namespace opforge::onnx {
namespace {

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

// Serves Pack and Unpack, of which only the latter has a count.
absl::Status InferPacking(InferContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(const CodeGroup group, ReadCodeGroup(context));
  Shape result = context.shape("X");
  if (!result.has_rank()) return absl::OkStatus();
  OPFORGE_ASSIGN_OR_RETURN(
      const int axis,
      NormalizeAxis(context.attr("axis").AsInt(), result.rank()));
  if (context.node().op().FindInput("count") >= 0) {
    const Dim count = context.scalar("count");
    const Dim words = PackedWords(count, group, context.input("X").dtype);
    if (words == Dim::Overflow()) return Invalid("count is too large");
    context.Unify(std::exchange(result[axis], count), words,
                  "X must have just the words that count codes take");
  } else {
    result[axis] = PackedWords(result[axis], group, context.output("Y").dtype);
  }
  context.SetShape("Y", std::move(result));
  return absl::OkStatus();
}

struct BlockFormat {
  const char* name;
  // What GGUF and ONNX Runtime call it.
  int number;
  int elements;
  int bytes;
};

constexpr BlockFormat kBlockFormats[] = {
    {"gguf:q1_0", 41, 128, 18},    {"gguf:q2_0", 42, 64, 18},
    {"gguf:q4_0", 2, 32, 18},      {"gguf:q4_1", 3, 32, 20},
    {"gguf:q5_0", 6, 32, 22},      {"gguf:q5_1", 7, 32, 24},
    {"gguf:q8_0", 8, 32, 34},      {"gguf:q8_1", 9, 32, 36},
    {"gguf:q2_k", 10, 256, 84},    {"gguf:q3_k", 11, 256, 110},
    {"gguf:q4_k", 12, 256, 144},   {"gguf:q5_k", 13, 256, 176},
    {"gguf:q6_k", 14, 256, 210},   {"gguf:q8_k", 15, 256, 292},
    {"gguf:iq1_s", 19, 256, 50},   {"gguf:iq1_m", 29, 256, 56},
    {"gguf:iq2_xxs", 16, 256, 66}, {"gguf:iq2_xs", 17, 256, 74},
    {"gguf:iq2_s", 22, 256, 82},   {"gguf:iq3_xxs", 18, 256, 98},
    {"gguf:iq3_s", 21, 256, 110},  {"gguf:iq4_nl", 20, 32, 18},
    {"gguf:iq4_xs", 23, 256, 136}, {"gguf:tq1_0", 34, 256, 54},
    {"gguf:tq2_0", 35, 256, 66},   {"gguf:mxfp4", 39, 32, 17},
    {"gguf:nvfp4", 40, 64, 36}};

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
  const Shape& shape = context.output("y").shape;
  if (shape.rank() == 0) return Invalid("shape must not be empty");
  context.RequireDivisible(DimAt(shape, -1), format->elements,
                           "a row must hold whole blocks");
  RequireShape(
      context, "x",
      {FloorDiv(shape.NumElements(), format->elements) * format->bytes},
      "x must have just the bytes of the blocks");
  return absl::OkStatus();
}

absl::Status CheckGatherPacked(InferContext& context) {
  // These are ONNX's numbers for the types.
  const int64_t decoded = context.attr("output_dtype").AsInt();
  DataType& dtype = context.output("output").dtype;
  dtype = DT_BF16;
  if (decoded == 1) dtype = DT_FLOAT;
  if (decoded == 10) dtype = DT_FLOAT16;
  const int64_t number = context.attr("packed_type").AsInt();
  const Dim features = context.attr("K").AsInt();
  for (const BlockFormat& format : kBlockFormats) {
    if (format.number != number) continue;
    context.RequireDivisible(features, format.elements,
                             "a row must hold whole blocks");
    context.Unify(DimAt(context.shape("data"), 1),
                  FloorDiv(features, format.elements) * format.bytes,
                  "a row of data must have just the bytes of its blocks");
  }
  return absl::OkStatus();
}

REG_SHAPE_RULE(Pack, InferPacking);
REG_SHAPE_RULE(Unpack, InferPacking);
REG_SHAPE_RULE(DequantizePacked, CheckDequantizePacked);

}  // namespace
}  // namespace opforge::onnx

namespace opforge::microsoft {
REG_SHAPE_RULE(GatherPacked, onnx::CheckGatherPacked);
}  // namespace opforge::microsoft
