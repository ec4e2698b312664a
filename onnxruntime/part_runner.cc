#include "onnxruntime/part_runner.h"

#include <utility>

#include "absl/container/inlined_vector.h"
#include "graph/base/hash_table.h"
#include "graph/dims/dim_table.h"
#include "graph/ir/input_contents.h"
#include "onnxruntime/empty_means.h"

namespace opforge::ort {
namespace {

// Fusion takes weights up to this size. A larger constant, such as a table of
// embeddings, gains nothing from being known, and so is not worth a copy.
constexpr int64_t kMaxCopiedElements = int64_t{1} << 18;

// ONNX Runtime may move its constants after it has offered the graph. So each
// is either copied, or read from the fused node in each run.
absl::Status DetachConstants(Graph& graph) {
  for (size_t i = 0, end = graph.values().size(); i < end; ++i) {
    Value& value = *graph.values()[i];
    if (!value.is_constant()) continue;
    const ValueType& type = value.constant_type();
    // Only what ONNX Runtime holds has to be loaded.
    if (graph.parent() == nullptr && value.loaded_constant() == nullptr &&
        type.shape.NumElements().value() > kMaxCopiedElements) {
      Graph::ReplaceAllUses(&value, graph.AddInput(value.name(), type));
      continue;
    }
    OPFORGE_ASSIGN_OR_RETURN(const Tensor view, value.LoadConstant());
    OPFORGE_ASSIGN_OR_RETURN(Tensor copy, view.Clone());
    value.SetConstant(std::move(copy));
  }
  graph.RemoveUnusedValues();
  for (const auto& node : graph.nodes()) {
    for (const Node::Subgraph& subgraph : node->subgraphs()) {
      OPFORGE_RETURN_IF_ERROR(DetachConstants(*subgraph.graph));
    }
  }
  return absl::OkStatus();
}

// To check the range of an input takes a pass over it, which no fusion repays.
void ForgetRanges(Graph& graph) {
  for (Value* input : graph.inputs()) {
    const InputContents* contents = input->contents();
    if (contents != nullptr && contents->elements.empty() &&
        !contents->constant.has_value()) {
      input->DeclareContents(nullptr);
    }
  }
}

absl::StatusOr<std::vector<size_t>> FindPositions(
    const Host& host, absl::Span<Value* const> values,
    absl::Span<const OrtValueInfo* const> among) {
  HashMap<absl::string_view, size_t> by_name;
  for (size_t i = 0; i < among.size(); ++i) {
    OPFORGE_ASSIGN_OR_RETURN(const char* name,
                             host.Get(host.api.GetValueInfoName, among[i]));
    by_name[name] = i;
  }
  std::vector<size_t> positions;
  for (const Value* value : values) {
    const auto found = by_name.find(value->name());
    if (found == by_name.end()) {
      return absl::InternalError(
          absl::StrCat("the fused node lacks '", value->name(), "'"));
    }
    positions.push_back(found->second);
  }
  return positions;
}

}  // namespace

PartRunner::PartRunner(const Host& host, std::unique_ptr<Graph> graph,
                       SessionOptions options)
    : host_(host), graph_(std::move(graph)), options_(std::move(options)) {}

absl::StatusOr<std::unique_ptr<PartRunner>> PartRunner::Create(
    const Host& host, std::unique_ptr<Graph> graph, SessionOptions options) {
  OPFORGE_RETURN_IF_ERROR(DetachConstants(*graph));
  ForgetRanges(*graph);
  std::unique_ptr<PartRunner> runner(
      new PartRunner(host, std::move(graph), std::move(options)));
  OPFORGE_RETURN_IF_ERROR(runner->SessionFor(kAllFacts, {}).status());
  return runner;
}

absl::StatusOr<const Session*> PartRunner::SessionFor(
    Trust trust, absl::Span<const Tensor> inputs) {
  LazySession& lazy = sessions_[trust];
  std::call_once(lazy.made, [&] { lazy.session = MakeSession(trust, inputs); });
  if (!lazy.session.ok()) return lazy.session.status();
  return lazy.session->get();
}

absl::StatusOr<std::unique_ptr<Session>> PartRunner::MakeSession(
    Trust trust, absl::Span<const Tensor> inputs) const {
  const std::shared_ptr<Graph> graph = graph_->Clone();
  if (trust != kAllFacts) ForgetFacts(*graph, trust, inputs);
  OPFORGE_RETURN_IF_ERROR(MakeEmptyMeansZero(*graph));
  return Session::Create(graph, options_);
}

void PartRunner::ForgetFacts(Graph& graph, Trust trust,
                             absl::Span<const Tensor> inputs) {
  DimTable& table = graph.dim_table();
  table.constraints().clear();
  for (size_t i = 0; i < inputs.size(); ++i) {
    Value& input = *graph.inputs()[i];
    Shape shape =
        trust == kElementTypes ? Shape() : input.declared_type()->shape;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis].is_constant()) continue;
      shape[axis] =
          trust == kSeenEqualities && axis < inputs[i].rank()
              ? table.Symbol(absl::StrCat("once ", inputs[i].dim(axis)))
              : Dim::Unknown();
    }
    input.DeclareType({inputs[i].dtype(), std::move(shape)});
    input.DeclareContents(nullptr);
  }
}

absl::Status PartRunner::Bind(const OrtNode* fused_node) {
  const OrtApi& api = host_.api;
  OPFORGE_ASSIGN_OR_RETURN(
      const auto inputs,
      host_.List(api.Node_GetNumInputs, api.Node_GetInputs, fused_node));
  OPFORGE_ASSIGN_OR_RETURN(input_positions_,
                           FindPositions(host_, graph_->inputs(), inputs));
  OPFORGE_ASSIGN_OR_RETURN(
      const auto outputs,
      host_.List(api.Node_GetNumOutputs, api.Node_GetOutputs, fused_node));
  OPFORGE_ASSIGN_OR_RETURN(output_positions_,
                           FindPositions(host_, graph_->outputs(), outputs));
  return absl::OkStatus();
}

absl::StatusOr<Tensor> PartRunner::AllocateOutput(
    OrtKernelContext* context, int index, DataType dtype,
    absl::Span<const int64_t> dims) const {
  OrtValue* value = nullptr;
  OPFORGE_RETURN_IF_ERROR(host_.Check(host_.api.KernelContext_GetOutput(
      context, output_positions_[index], dims.data(), dims.size(), &value)));
  void* elements = nullptr;
  OPFORGE_RETURN_IF_ERROR(
      host_.Check(host_.api.GetTensorMutableData(value, &elements)));
  return Tensor::MutableView(dtype, dims, elements);
}

absl::Status PartRunner::Run(OrtKernelContext* context, ThreadPool& threads) {
  absl::InlinedVector<Tensor, 8> inputs;
  for (const size_t position : input_positions_) {
    const OrtValue* value = nullptr;
    OPFORGE_RETURN_IF_ERROR(host_.Check(
        host_.api.KernelContext_GetInput(context, position, &value)));
    OPFORGE_ASSIGN_OR_RETURN(inputs.emplace_back(), host_.TensorOf(value));
  }
  RunOptions options;
  options.thread_pool = &threads;
  options.allocate_output = [this, context](int index, DataType dtype,
                                            absl::Span<const int64_t> dims) {
    return AllocateOutput(context, index, dtype, dims);
  };
  absl::Status status;
  for (const Trust trust :
       {kAllFacts, kSeenEqualities, kRanksAndNumbers, kElementTypes}) {
    const absl::StatusOr<const Session*> session = SessionFor(trust, inputs);
    status = session.ok() ? (*session)->Run(inputs, options).status()
                          : session.status();
    if (status.ok() || (session.ok() && (*session)->CheckInputs(inputs).ok()))
      break;
  }
  return status;
}

}  // namespace opforge::ort
