// The helper ops of traced graphs, in terms of ONNX's. Those take sizes and
// axes as int64, where TensorFlow's also take int32.

#include <functional>
#include <vector>

#include "parser/tensorflow_hook.h"

namespace opforge::tensorflow_format {
namespace {

using Import = std::function<void(TensorFlowNode&)>;

Attribute IntAttr(const char* name, int64_t value) {
  return {name, AttrValue::OfInt(value)};
}

DataType TypeAttr(TensorFlowNode& node, const char* name = "T") {
  return node.RequiredAttr(name, AttrKind::kType).AsType();
}

Value* ShapeOf(TensorFlowNode& node, Value* value) {
  return node.Onnx("Shape", {value});
}

// A scalar or a vector of axes, as an int64 vector.
Value* AxesInput(TensorFlowNode& node, int index) {
  return FixedInts(*node.input(index)) != nullptr
             ? node.Ints(node.ConstantInts(index))
             : node.Onnx("Reshape",
                         {node.Cast(node.input(index)), node.Ints({-1})});
}

Value* ReshapeExactly(TensorFlowNode& node, Value* value, Value* shape) {
  return node.Onnx("Reshape", {value, shape}, {IntAttr("allowzero", 1)});
}

// --- Shapes.

Value* AsOutType(TensorFlowNode& node, Value* sizes) {
  return node.attr("out_type").AsType() == DT_INT64
             ? sizes
             : node.Cast(sizes, DT_INT32);
}

void ImportShapes(TensorFlowNode& node) {
  std::vector<Value*> shapes;
  for (Value* input : node.inputs()) {
    shapes.push_back(AsOutType(node, ShapeOf(node, input)));
  }
  node.SetOutputs(shapes);
}

void ImportSize(TensorFlowNode& node) {
  node.SetOutputs({AsOutType(node, node.Onnx("Size", node.inputs()))});
}

void ImportRank(TensorFlowNode& node) {
  node.SetOutputs(
      {AsOutType(node, node.Onnx("Size", {ShapeOf(node, node.input(0))}))});
}

// The shape of one tensor broadcast to the other's. A last dim of 0 keeps both
// tensors empty.
void ImportBroadcastArgs(TensorFlowNode& node) {
  Value* tensor = node.Scalar(0);
  for (Value* shape : node.inputs()) {
    tensor = node.Onnx(
        "Expand",
        {tensor, node.Onnx("Concat", {node.Cast(shape), node.Ints({0})},
                           {IntAttr("axis", 0)})});
  }
  Value* sizes = node.Onnx("Shape", {tensor}, {IntAttr("end", -1)});
  node.SetOutputs({node.attr("T").AsType() == DT_INT64
                       ? sizes
                       : node.Cast(sizes, DT_INT32)});
}

// --- Layout.

void ImportReshape(TensorFlowNode& node) {
  node.SetOutputs(
      {ReshapeExactly(node, node.input(0), node.Cast(node.input(1)))});
}

void ImportExpandDims(TensorFlowNode& node) {
  node.SetOutputs(
      {node.Onnx("Unsqueeze", {node.input(0), AxesInput(node, 1)})});
}

void ImportSqueeze(TensorFlowNode& node) {
  const AttrValue axes = node.attr("squeeze_dims");
  std::vector<Value*> operands = {node.input(0)};
  if (axes.has_value()) operands.push_back(node.Ints(axes.AsListInt()));
  node.SetOutputs({node.Onnx("Squeeze", operands)});
}

// Null unless it packs scalar constants. Strides are traced that way, and must
// be known.
Value* PackConstants(TensorFlowNode& node) {
  std::vector<int64_t> elements;
  DataType type = DT_UNDEFINED;
  for (const Value* input : node.inputs()) {
    const Tensor* tensor = FixedInts(WithoutIdentities(*input));
    if (tensor == nullptr || tensor->rank() != 0) return nullptr;
    if (!elements.empty() && tensor->dtype() != type) return nullptr;
    type = tensor->dtype();
    elements.push_back(tensor->IntAt(0));
  }
  if (elements.empty() || node.attr("axis").AsInt() != 0) return nullptr;
  return node.Cast(node.Ints(elements), type);
}

void ImportPack(TensorFlowNode& node) {
  if (Value* constant = PackConstants(node)) return node.SetOutputs({constant});
  const int64_t axis = node.attr("axis").AsInt();
  Value* axes = node.Ints({axis});
  std::vector<Value*> layers;
  for (Value* input : node.inputs()) {
    layers.push_back(node.Onnx("Unsqueeze", {input, axes}));
  }
  node.SetOutputs({node.Onnx("Concat", layers, {IntAttr("axis", axis)})});
}

void ImportUnpack(TensorFlowNode& node) {
  constexpr int64_t kMaxLayers = 1 << 16;
  const int64_t count = node.RequiredAttr("num", AttrKind::kInt).AsInt();
  if (count < 0 || count > kMaxLayers) {
    return node.Fail(Invalid("num must be from 0 to ", kMaxLayers));
  }
  if (count == 0) return;
  const int64_t axis = node.attr("axis").AsInt();
  const Node* split = node.graph().AddNode(
      kOnnxDomain, "Split",
      {node.input(0), node.Ints(std::vector<int64_t>(count, 1))},
      {IntAttr("axis", axis)}, static_cast<int>(count), {});
  Value* axes = node.Ints({axis});
  std::vector<Value*> layers;
  for (Value* layer : split->outputs()) {
    layers.push_back(node.Onnx("Squeeze", {layer, axes}));
  }
  node.SetOutputs(layers);
}

void ImportConcat(TensorFlowNode& node) {
  const int last = static_cast<int>(node.inputs().size()) - 1;
  if (last < 1) return node.Fail(Invalid("it needs values and an axis"));
  const int64_t axis = node.ConstantInt(last);
  if (!node.status().ok()) return;
  node.SetOutputs({node.Onnx("Concat", node.inputs().first(last),
                             {IntAttr("axis", axis)})});
}

void ImportTranspose(TensorFlowNode& node) {
  std::vector<int64_t> order = node.ConstantInts(1);
  if (!node.status().ok()) return;
  for (int64_t& axis : order) axis += axis < 0 ? std::ssize(order) : 0;
  node.SetOutputs({node.Onnx("Transpose", {node.input(0)},
                             {{"perm", AttrValue::OfListInt(order)}})});
}

void ImportTile(TensorFlowNode& node) {
  node.SetOutputs(
      {node.Onnx("Tile", {node.input(0), node.Cast(node.input(1))})});
}

void ImportFill(TensorFlowNode& node) {
  node.SetOutputs(
      {node.Onnx("Expand", {node.input(1), node.Cast(node.input(0))})});
}

template <int kValue>
void ImportFilledLike(TensorFlowNode& node) {
  node.SetOutputs({node.Onnx("Expand", {node.Scalar(kValue, TypeAttr(node)),
                                        ShapeOf(node, node.input(0))})});
}

// Expand would also broadcast the shape to the input, which Reshape refuses.
void ImportBroadcastTo(TensorFlowNode& node) {
  Value* shape = node.Cast(node.input(1));
  node.SetOutputs({ReshapeExactly(
      node, node.Onnx("Expand", {node.input(0), shape}), shape)});
}

// --- Elements.

Import Renamed(const char* onnx_op) {
  return [onnx_op](TensorFlowNode& node) {
    node.SetOutputs({node.Onnx(onnx_op, node.inputs())});
  };
}

void ImportCast(TensorFlowNode& node) {
  if (node.attr("Truncate").AsBool()) {
    return node.Fail(absl::UnimplementedError("Truncate is not supported"));
  }
  node.SetOutputs({node.Cast(node.input(0), TypeAttr(node, "DstT"))});
}

// Shapes that do not broadcast are an error, whatever
// `incompatible_shape_error` says.
template <bool kEqual>
void ImportEquality(TensorFlowNode& node) {
  Value* equal = node.Onnx("Equal", node.inputs());
  node.SetOutputs({kEqual ? equal : node.Onnx("Not", {equal})});
}

void ImportSquare(TensorFlowNode& node) {
  node.SetOutputs({node.Onnx("Mul", {node.input(0), node.input(0)})});
}

void ImportRsqrt(TensorFlowNode& node) {
  node.SetOutputs(
      {node.Onnx("Reciprocal", {node.Onnx("Sqrt", node.inputs())})});
}

// Gives 0 where the divisor is 0.
void ImportDivNoNan(TensorFlowNode& node) {
  Value* zero = node.Scalar(0, TypeAttr(node));
  node.SetOutputs(
      {node.Onnx("Where", {node.Onnx("Equal", {node.input(1), zero}), zero,
                           node.Onnx("Div", node.inputs())})});
}

void ImportFloorDiv(TensorFlowNode& node) {
  const DataType type = TypeAttr(node);
  Value* quotient = node.Onnx("Div", node.inputs());
  if (IsFloating(type))
    return node.SetOutputs({node.Onnx("Floor", {quotient})});
  // Div truncates, which is one too high where the two remainders differ.
  Value* exact = node.Onnx(
      "Equal", {node.Onnx("Mod", node.inputs()),
                node.Onnx("Mod", node.inputs(), {IntAttr("fmod", 1)})});
  node.SetOutputs({node.Onnx(
      "Sub", {quotient, node.Cast(node.Onnx("Not", {exact}), type)})});
}

// A float remainder of 0 has the dividend's sign, where Mod gives it the
// divisor's.
void ImportFloorMod(TensorFlowNode& node) {
  Value* floored = node.Onnx("Mod", node.inputs());
  const DataType type = node.attr("T").AsType();
  if (!IsFloating(type)) return node.SetOutputs({floored});
  Value* truncated = node.Onnx("Mod", node.inputs(), {IntAttr("fmod", 1)});
  Value* is_zero = node.Onnx("Equal", {truncated, node.Scalar(0, type)});
  node.SetOutputs({node.Onnx("Where", {is_zero, truncated, floored})});
}

// TensorFlow finds a float range's length and elements in their own type, and
// ONNX's Range in double. Float32 1 over 0.01 is 100 in the first, but a little
// more in the second, which would add an element.
void ImportRange(TensorFlowNode& node) {
  const DataType type = node.attr("Tidx").AsType();
  if (!IsFloating(type)) {
    return node.SetOutputs({node.Onnx("Range", node.inputs())});
  }
  Value* start = node.input(0);
  Value* delta = node.input(2);
  Value* length =
      node.Onnx("Div", {node.Onnx("Sub", {node.input(1), start}), delta});
  Value* steps = node.Onnx(
      "Range", {node.Scalar(0, DT_DOUBLE), node.Cast(length, DT_DOUBLE),
                node.Scalar(1, DT_DOUBLE)});
  node.SetOutputs({node.Onnx(
      "Add", {start, node.Onnx("Mul", {node.Cast(steps, type), delta})})});
}

// Its condition may be a vector that picks whole rows.
void ImportSelect(TensorFlowNode& node) {
  Value* shape = ShapeOf(node, node.input(0));
  Value* missing = node.Onnx(
      "Sub",
      {ShapeOf(node, ShapeOf(node, node.input(1))), ShapeOf(node, shape)});
  Value* padded = node.Onnx(
      "Concat", {shape, node.Onnx("Expand", {node.Scalar(1), missing})},
      {IntAttr("axis", 0)});
  node.SetOutputs(
      {node.Onnx("Where", {ReshapeExactly(node, node.input(0), padded),
                           node.input(1), node.input(2)})});
}

void ImportWhere(TensorFlowNode& node) {
  node.SetOutputs(
      {node.Onnx("Transpose", {node.Onnx("NonZero", node.inputs())})});
}

// --- Folds.

Import Reduction(const char* onnx_op) {
  return [onnx_op](TensorFlowNode& node) {
    node.SetOutputs(
        {node.Onnx(onnx_op, {node.input(0), AxesInput(node, 1)},
                   {IntAttr("keepdims", node.attr("keep_dims").AsInt()),
                    IntAttr("noop_with_empty_axes", 1)})});
  };
}

Import Cumulative(const char* onnx_op) {
  return [onnx_op](TensorFlowNode& node) {
    node.SetOutputs(
        {node.Onnx(onnx_op, node.inputs(),
                   {IntAttr("exclusive", node.attr("exclusive").AsInt()),
                    IntAttr("reverse", node.attr("reverse").AsInt())})});
  };
}

REG_TENSORFLOW_IMPORT_HOOK(Shape, 1, ImportShapes);
REG_TENSORFLOW_IMPORT_HOOK(ShapeN, TensorFlowImportHook::kAnyInputs,
                           ImportShapes);
REG_TENSORFLOW_IMPORT_HOOK(Size, 1, ImportSize);
REG_TENSORFLOW_IMPORT_HOOK(Rank, 1, ImportRank);
REG_TENSORFLOW_IMPORT_HOOK(BroadcastArgs, 2, ImportBroadcastArgs);
REG_TENSORFLOW_IMPORT_HOOK(Reshape, 2, ImportReshape);
REG_TENSORFLOW_IMPORT_HOOK(ExpandDims, 2, ImportExpandDims);
REG_TENSORFLOW_IMPORT_HOOK(Squeeze, 1, ImportSqueeze);
REG_TENSORFLOW_IMPORT_HOOK(Pack, TensorFlowImportHook::kAnyInputs, ImportPack);
REG_TENSORFLOW_IMPORT_HOOK(Unpack, 1, ImportUnpack);
REG_TENSORFLOW_IMPORT_HOOK(Transpose, 2, ImportTranspose);
REG_TENSORFLOW_IMPORT_HOOK(Tile, 2, ImportTile);
REG_TENSORFLOW_IMPORT_HOOK(Fill, 2, ImportFill);
REG_TENSORFLOW_IMPORT_HOOK(BroadcastTo, 2, ImportBroadcastTo);
REG_TENSORFLOW_IMPORT_HOOK(Cast, 1, ImportCast);
REG_TENSORFLOW_IMPORT_HOOK(FloorDiv, 2, ImportFloorDiv);
REG_TENSORFLOW_IMPORT_HOOK(Select, 3, ImportSelect);
REG_TENSORFLOW_IMPORT_HOOK(Where, 1, ImportWhere);
REG_TENSORFLOW_IMPORT_HOOK(ConcatV2, TensorFlowImportHook::kAnyInputs,
                           ImportConcat);
REG_TENSORFLOW_IMPORT_HOOK(ZerosLike, 1, ImportFilledLike<0>);
REG_TENSORFLOW_IMPORT_HOOK(OnesLike, 1, ImportFilledLike<1>);
REG_TENSORFLOW_IMPORT_HOOK(Equal, 2, ImportEquality<true>);
REG_TENSORFLOW_IMPORT_HOOK(NotEqual, 2, ImportEquality<false>);
REG_TENSORFLOW_IMPORT_HOOK(Range, 3, ImportRange);
REG_TENSORFLOW_IMPORT_HOOK(Add, 2, Renamed("Add"));
REG_TENSORFLOW_IMPORT_HOOK(AddV2, 2, Renamed("Add"));
REG_TENSORFLOW_IMPORT_HOOK(Sub, 2, Renamed("Sub"));
REG_TENSORFLOW_IMPORT_HOOK(Mul, 2, Renamed("Mul"));
REG_TENSORFLOW_IMPORT_HOOK(RealDiv, 2, Renamed("Div"));
REG_TENSORFLOW_IMPORT_HOOK(FloorMod, 2, ImportFloorMod);
REG_TENSORFLOW_IMPORT_HOOK(Neg, 1, Renamed("Neg"));
REG_TENSORFLOW_IMPORT_HOOK(Abs, 1, Renamed("Abs"));
REG_TENSORFLOW_IMPORT_HOOK(Square, 1, ImportSquare);
REG_TENSORFLOW_IMPORT_HOOK(Sqrt, 1, Renamed("Sqrt"));
REG_TENSORFLOW_IMPORT_HOOK(Rsqrt, 1, ImportRsqrt);
REG_TENSORFLOW_IMPORT_HOOK(Exp, 1, Renamed("Exp"));
REG_TENSORFLOW_IMPORT_HOOK(Log, 1, Renamed("Log"));
REG_TENSORFLOW_IMPORT_HOOK(Pow, 2, Renamed("Pow"));
REG_TENSORFLOW_IMPORT_HOOK(DivNoNan, 2, ImportDivNoNan);
REG_TENSORFLOW_IMPORT_HOOK(Minimum, 2, Renamed("Min"));
REG_TENSORFLOW_IMPORT_HOOK(Maximum, 2, Renamed("Max"));
REG_TENSORFLOW_IMPORT_HOOK(Less, 2, Renamed("Less"));
REG_TENSORFLOW_IMPORT_HOOK(LessEqual, 2, Renamed("LessOrEqual"));
REG_TENSORFLOW_IMPORT_HOOK(Greater, 2, Renamed("Greater"));
REG_TENSORFLOW_IMPORT_HOOK(GreaterEqual, 2, Renamed("GreaterOrEqual"));
REG_TENSORFLOW_IMPORT_HOOK(LogicalAnd, 2, Renamed("And"));
REG_TENSORFLOW_IMPORT_HOOK(LogicalOr, 2, Renamed("Or"));
REG_TENSORFLOW_IMPORT_HOOK(LogicalNot, 1, Renamed("Not"));
REG_TENSORFLOW_IMPORT_HOOK(SelectV2, 3, Renamed("Where"));
REG_TENSORFLOW_IMPORT_HOOK(Sum, 2, Reduction("ReduceSum"));
REG_TENSORFLOW_IMPORT_HOOK(Mean, 2, Reduction("ReduceMean"));
REG_TENSORFLOW_IMPORT_HOOK(Prod, 2, Reduction("ReduceProd"));
REG_TENSORFLOW_IMPORT_HOOK(Min, 2, Reduction("ReduceMin"));
REG_TENSORFLOW_IMPORT_HOOK(Max, 2, Reduction("ReduceMax"));
REG_TENSORFLOW_IMPORT_HOOK(All, 2, Reduction("ReduceMin"));
REG_TENSORFLOW_IMPORT_HOOK(Any, 2, Reduction("ReduceMax"));
REG_TENSORFLOW_IMPORT_HOOK(Cumsum, 2, Cumulative("CumSum"));
REG_TENSORFLOW_IMPORT_HOOK(Cumprod, 2, Cumulative("CumProd"));

}  // namespace
}  // namespace opforge::tensorflow_format
