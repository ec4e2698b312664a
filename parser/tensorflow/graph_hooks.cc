// Inputs, constants, calls and branches, and the ops that the ge domain has.

#include <string>
#include <utility>
#include <vector>

#include "graph/dims/dim_table.h"
#include "parser/tensorflow_hook.h"

namespace opforge::tensorflow_format {
namespace {

constexpr int kAnyInputs = TensorFlowImportHook::kAnyInputs;

ValueType PlaceholderType(TensorFlowNode& node) {
  ValueType type(node.RequiredAttr("dtype", AttrKind::kType).AsType(),
                 node.attr("shape").AsValueType().shape);
  // Up to this version, an unknown shape was written as a scalar's.
  if (node.producer_version() <= 21 && type.shape.rank() == 0) type.shape = {};
  for (int axis = 0; axis < type.shape.rank(); ++axis) {
    if (!type.shape[axis].is_unknown()) continue;
    type.shape[axis] =
        node.graph().dim_table().Symbol(absl::StrCat(node.name(), "_", axis));
  }
  return type;
}

void ImportPlaceholder(TensorFlowNode& node) {
  ValueType type = PlaceholderType(node);
  if (node.graph().parent() != nullptr) {
    node.Fail(Invalid("a branch cannot have one"));
  }
  if (!node.status().ok()) return;
  node.SetOutputs({node.graph().AddInput("", std::move(type))});
}

void ImportPlaceholderWithDefault(TensorFlowNode& node) {
  const Value& fallback = *node.input(0);
  // Only a constant can be an input's default.
  if (!fallback.is_constant() || fallback.is_input()) {
    return node.SetOutputs(node.inputs());
  }
  ImportPlaceholder(node);
  if (node.status().ok()) node.outputs()[0]->ShareConstant(fallback);
}

void ImportConst(TensorFlowNode& node) {
  node.SetOutputs({node.ConstantOfAttr("value")});
}

void PassInputsOn(TensorFlowNode& node) { node.SetOutputs(node.inputs()); }

void ImportCall(TensorFlowNode& node) {
  node.SetOutputs(
      node.Call(node.RequiredAttr("f", AttrKind::kString).AsString(),
                node.inputs(), node.graph(), ""));
}

void ImportIf(TensorFlowNode& node) {
  if (node.inputs().empty()) return node.Fail(Invalid("it has no condition"));
  const auto num_outputs = node.attr("Tout").AsListType().size();
  Node* choice = node.AddCounterpart(kTensorFlowDomain, "If",
                                     static_cast<int>(num_outputs));
  for (const std::string role : {"then_branch", "else_branch"}) {
    Graph& branch = choice->AddSubgraph(role);
    const std::string branch_name = absl::StrCat(node.name(), "/", role);
    for (size_t i = 1; i < node.inputs().size(); ++i) {
      branch.MarkInput(branch.AddValue(absl::StrCat(branch_name, "#", i - 1)));
    }
    const AttrValue function = node.RequiredAttr(role, AttrKind::kString);
    if (!node.status().ok()) return;
    const std::vector<Value*> arguments(branch.inputs().begin(),
                                        branch.inputs().end());
    for (Value* result :
         node.Call(function.AsString(), arguments, branch, role + "/")) {
      result->set_name(absl::StrCat(branch_name, ":", branch.outputs().size()));
      branch.AddOutput(result);
    }
  }
  node.SetOutputs(choice->outputs());
}

template <int kOutputs = 1>
void ImportAsGe(TensorFlowNode& node) {
  node.SetOutputs(
      node.AddCounterpart(kGeDomain, node.op(), kOutputs)->outputs());
}

void ImportRaggedGather(TensorFlowNode& node) {
  const int64_t rank =
      node.RequiredAttr("OUTPUT_RAGGED_RANK", AttrKind::kInt).AsInt();
  if (rank < 0 || rank > std::ssize(node.inputs()) + kMaxRank) {
    return node.Fail(Invalid("OUTPUT_RAGGED_RANK cannot be ", rank));
  }
  node.SetOutputs(
      node.AddCounterpart(kGeDomain, node.op(), static_cast<int>(rank) + 1)
          ->outputs());
}

// Counts by scattering ones. from_value_rowids() uses it.
void ImportDenseBincount(TensorFlowNode& node) {
  const Value& weights = *node.input(2);
  if (!weights.is_constant() || weights.is_input() ||
      weights.constant_type().shape.NumElements() != 0 ||
      node.attr("binary_output").AsBool()) {
    return node.Fail(absl::UnimplementedError(
        "weights and binary_output are not supported"));
  }
  // Refuses any other rank than 1.
  Value* bins = node.Onnx("Transpose", {node.input(0)},
                          {{"perm", AttrValue::OfListInt({0})}});
  Value* ones = node.Onnx("Expand", {node.Scalar(1, weights.type().dtype),
                                     node.Onnx("Shape", {bins})});
  Value* axes = node.Ints({-1});
  node.SetOutputs(
      node.graph()
          .AddNode(kGeDomain, "ScatterNd",
                   {node.Onnx("Unsqueeze", {bins, axes}), ones,
                    node.Onnx("Unsqueeze", {node.input(1), axes})},
                   {{"bad_indices_policy", AttrValue::OfString("IGNORE")}}, 1,
                   {})
          ->outputs());
}

REG_TENSORFLOW_IMPORT_HOOK(Placeholder, 0, ImportPlaceholder);
REG_TENSORFLOW_IMPORT_HOOK(PlaceholderWithDefault, 1,
                           ImportPlaceholderWithDefault);
REG_TENSORFLOW_IMPORT_HOOK(Const, 0, ImportConst);
REG_TENSORFLOW_IMPORT_HOOK(Identity, 1, PassInputsOn);
REG_TENSORFLOW_IMPORT_HOOK(IdentityN, kAnyInputs, PassInputsOn);
REG_TENSORFLOW_IMPORT_HOOK(Snapshot, 1, PassInputsOn);
REG_TENSORFLOW_IMPORT_HOOK(StopGradient, 1, PassInputsOn);
REG_TENSORFLOW_IMPORT_HOOK(PartitionedCall, kAnyInputs, ImportCall);
REG_TENSORFLOW_IMPORT_HOOK(StatefulPartitionedCall, kAnyInputs, ImportCall);
REG_TENSORFLOW_IMPORT_HOOK(If, kAnyInputs, ImportIf);
REG_TENSORFLOW_IMPORT_HOOK(StatelessIf, kAnyInputs, ImportIf);

REG_TENSORFLOW_IMPORT_HOOK(Gather, 2, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(GatherV2, 3, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(GatherNd, 2, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(ScatterNd, 3, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(TensorScatterUpdate, 3, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(TensorScatterAdd, 3, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(TensorScatterSub, 3, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(TensorScatterMin, 3, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(TensorScatterMax, 3, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(RaggedGather, kAnyInputs, ImportRaggedGather);
REG_TENSORFLOW_IMPORT_HOOK(RaggedRange, 3, ImportAsGe<2>);
REG_TENSORFLOW_IMPORT_HOOK(RaggedTensorToTensor, kAnyInputs, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(RaggedTensorToSparse, kAnyInputs, ImportAsGe<3>);
REG_TENSORFLOW_IMPORT_HOOK(UnsortedSegmentSum, 3, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(UnsortedSegmentProd, 3, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(UnsortedSegmentMin, 3, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(UnsortedSegmentMax, 3, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(SegmentSum, 2, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(SegmentProd, 2, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(SegmentMin, 2, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(SegmentMax, 2, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(SegmentMean, 2, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(SparseSegmentSum, 3, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(SparseSegmentMean, 3, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(SparseSegmentSqrtN, 3, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(SparseSegmentSumWithNumSegments, 4, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(SparseSegmentMeanWithNumSegments, 4, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(SparseSegmentSqrtNWithNumSegments, 4, ImportAsGe<>);
REG_TENSORFLOW_IMPORT_HOOK(DenseBincount, 3, ImportDenseBincount);

}  // namespace
}  // namespace opforge::tensorflow_format
