// Kernels of the ops that run subgraphs. Inference has checked that each
// subgraph has the right number of inputs and outputs.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "graph/dims/dim_expr.h"
#include "graph/infer_context.h"
#include "graph/ir.h"
#include "graph/kernel.h"
#include "op_impl/common/elements.h"
#include "op_impl/control_flow/items.h"
#include "ops_proto/domains.h"
#include "ops_proto/tensorflow/domain.h"

namespace opforge {
namespace onnx {
namespace {

// The inputs and outputs of a node's subgraph, kept from one call to the next.
struct SubgraphCall {
  explicit SubgraphCall(const Graph& graph)
      : inputs(graph.inputs().size()), outputs(graph.outputs().size()) {}

  absl::Status Run(const KernelContext& context, int index = 0) {
    return context.RunSubgraph(index, absl::MakeSpan(inputs),
                               absl::MakeSpan(outputs));
  }

  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
};

absl::StatusOr<int64_t> OnlyElement(const Tensor& tensor, const char* what) {
  if (tensor.is_array() && tensor.num_elements() == 1) return tensor.IntAt(0);
  return Invalid(what, " must have one element, but is ",
                 tensor.type().ToString());
}

// Any inputs after the condition are passed to the branch.
absl::StatusOr<Kernel::Function> PrepareIf(PrepareContext& context) {
  const Node::Subgraph& first = context.node().subgraphs()[0];
  const int then_index = first.name == "then_branch" ? 0 : 1;
  return [then_index, call = SubgraphCall(*first.graph)](
             KernelContext& run) mutable -> absl::Status {
    OPFORGE_ASSIGN_OR_RETURN(const int64_t holds,
                             OnlyElement(run.input("cond"), "the condition"));
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      call.inputs[i] = run.TakeInput(static_cast<int>(i) + 1);
    }
    OPFORGE_RETURN_IF_ERROR(
        call.Run(run, holds != 0 ? then_index : 1 - then_index));
    for (int i = 0; i < run.num_outputs(); ++i) {
      run.SetOutput(i, std::move(call.outputs[i]));
    }
    return absl::OkStatus();
  };
}

// The size that a symbol has among the node's inputs, or else 0.
Dim SizeAmongInputs(const KernelContext& context, const DimExpr& symbol) {
  for (int i = 0; i < context.num_inputs(); ++i) {
    if (!context.has_input(i)) continue;
    const Shape& shape = context.node().input(i)->type().shape;
    for (int axis = 0; axis < std::min(shape.rank(), context.input(i).rank());
         ++axis) {
      if (shape[axis] == Dim::FromExpr(&symbol))
        return context.input(i).dim(axis);
    }
  }
  return 0;
}

// Stacks what the iterations gave for `body_output`. If there were none, only
// its inferred type tells the other dims.
absl::StatusOr<Tensor> StackIterations(const KernelContext& context,
                                       absl::Span<const Tensor> items,
                                       const Value& body_output, int64_t axis,
                                       DataType dtype) {
  if (!items.empty()) return JoinItems(items, axis, true, context.allocator());
  Sizes dims;
  for (const Dim dim : body_output.type().shape.dims()) {
    const Dim size = Substitute(dim, [&](const DimExpr& symbol) {
      return SizeAmongInputs(context, symbol);
    });
    dims.push_back(size.is_constant() ? std::max<int64_t>(size.value(), 0) : 0);
  }
  const int rank = static_cast<int>(dims.size()) + 1;
  dims.insert(dims.begin() + NormalizeAxis(axis, rank).value_or(0), 0);
  return Tensor::Allocate(dtype, dims, context.allocator());
}

template <typename T>
absl::Status SetScalar(Tensor& tensor, DataType dtype, T value,
                       absl::Span<const int64_t> dims) {
  // The last iteration's outputs may still hold the old one.
  if (!tensor.is_exclusive()) {
    OPFORGE_ASSIGN_OR_RETURN(tensor, Tensor::Allocate(dtype, dims));
  }
  *tensor.mutable_data<T>() = value;
  return absl::OkStatus();
}

class LoopRun {
 public:
  explicit LoopRun(const Node& node)
      : body_(node.subgraph("body")),
        num_carried_(node.InputRange("v_initial").count),
        call_(*body_),
        scanned_(call_.outputs.size() - 1 - num_carried_) {}

  absl::Status operator()(KernelContext& context) {
    absl::Status status = Iterate(context);
    if (status.ok()) status = GiveOutputs(context);
    for (Tensor& input : call_.inputs) input = Tensor();
    for (Tensor& output : call_.outputs) output = Tensor();
    for (std::vector<Tensor>& items : scanned_) items.clear();
    return status;
  }

 private:
  // The body's first two inputs are the iteration and the condition, and its
  // first output is the next condition.
  Tensor& carried(int index) { return call_.inputs[2 + index]; }

  // Some exporters declare those inputs as lists of one element.
  Sizes ScalarDims(int input) const {
    return Sizes(body_->inputs()[input]->type().shape.rank(), 1);
  }

  absl::Status Iterate(KernelContext& context) {
    int64_t trips = std::numeric_limits<int64_t>::max();
    int64_t goes_on = 1;
    if (context.has_input("M")) {
      OPFORGE_ASSIGN_OR_RETURN(trips, OnlyElement(context.input("M"), "M"));
    }
    if (context.has_input("cond")) {
      OPFORGE_ASSIGN_OR_RETURN(goes_on,
                               OnlyElement(context.input("cond"), "cond"));
    }
    for (int i = 0; i < num_carried_; ++i)
      carried(i) = context.TakeInput(2 + i);
    OPFORGE_RETURN_IF_ERROR(SetScalar(yes_, DT_BOOL, true, ScalarDims(1)));
    const Sizes counter_dims = ScalarDims(0);
    for (int64_t trip = 0; trip < trips && goes_on != 0; ++trip) {
      OPFORGE_RETURN_IF_ERROR(
          SetScalar(counter_, DT_INT64, trip, counter_dims));
      call_.inputs[0] = counter_;
      call_.inputs[1] = yes_;
      if (const absl::Status status = call_.Run(context); !status.ok()) {
        return WithContext(absl::StrCat("iteration ", trip), status);
      }
      OPFORGE_ASSIGN_OR_RETURN(
          goes_on, OnlyElement(call_.outputs[0], "the body's condition"));
      for (int i = 0; i < num_carried_; ++i) {
        carried(i) = std::move(call_.outputs[1 + i]);
      }
      for (size_t i = 0; i < scanned_.size(); ++i) {
        scanned_[i].push_back(std::move(call_.outputs[1 + num_carried_ + i]));
      }
    }
    return absl::OkStatus();
  }

  absl::Status GiveOutputs(KernelContext& context) {
    for (int i = 0; i < context.num_outputs(); ++i) {
      if (context.node().output(i) == nullptr) continue;
      if (i < num_carried_) {
        context.SetOutput(i, std::move(carried(i)));
        continue;
      }
      OPFORGE_ASSIGN_OR_RETURN(
          Tensor stacked, StackIterations(context, scanned_[i - num_carried_],
                                          *body_->outputs()[1 + i], 0,
                                          context.output_type(i).dtype));
      context.SetOutput(i, std::move(stacked));
    }
    return absl::OkStatus();
  }

  const Graph* body_;
  int num_carried_;
  SubgraphCall call_;
  std::vector<std::vector<Tensor>> scanned_;
  Tensor counter_;
  Tensor yes_;
};

// Entry `index` of an optional list attribute, which is 0 where left out.
int64_t ListEntry(const KernelContext& context, const char* attr,
                  size_t index) {
  const std::vector<int64_t>& list = context.attr(attr).AsListInt();
  return index < list.size() ? list[index] : 0;
}

// One scan over `values`: the state, and then the scan inputs. They become the
// outputs. A `length` below 0 stands for the whole of the scan inputs.
absl::Status ScanOnce(const KernelContext& context, std::vector<Tensor>& values,
                      int64_t length) {
  const Graph& body = *context.node().subgraph("body");
  const size_t num_state =
      values.size() - context.attr("num_scan_inputs").AsInt();
  const char* directions =
      context.version() < 9 ? "directions" : "scan_input_directions";
  std::vector<int> axes;
  for (size_t i = num_state; i < values.size(); ++i) {
    OPFORGE_ASSIGN_OR_RETURN(
        axes.emplace_back(),
        NormalizeAxis(ListEntry(context, "scan_input_axes", i - num_state),
                      values[i].rank()));
    if (values[i].dim(axes.back()) != values[num_state].dim(axes[0])) {
      return Invalid("the scan inputs must have one length");
    }
  }
  if (length < 0) length = values[num_state].dim(axes[0]);
  SubgraphCall call(body);
  std::vector<std::vector<Tensor>> scanned(call.outputs.size() - num_state);
  for (int64_t step = 0; step < length; ++step) {
    std::move(values.begin(), values.begin() + num_state, call.inputs.begin());
    for (size_t i = 0; i < axes.size(); ++i) {
      const bool backward = ListEntry(context, directions, i) != 0;
      OPFORGE_ASSIGN_OR_RETURN(
          call.inputs[num_state + i],
          TakeItem(values[num_state + i], axes[i],
                   backward ? length - 1 - step : step, context.allocator()));
    }
    if (const absl::Status status = call.Run(context); !status.ok()) {
      return WithContext(absl::StrCat("iteration ", step), status);
    }
    std::move(call.outputs.begin(), call.outputs.begin() + num_state,
              values.begin());
    for (size_t i = 0; i < scanned.size(); ++i) {
      scanned[i].push_back(std::move(call.outputs[num_state + i]));
    }
  }
  values.resize(num_state);
  for (size_t i = 0; i < scanned.size(); ++i) {
    if (ListEntry(context, "scan_output_directions", i) != 0) {
      std::reverse(scanned[i].begin(), scanned[i].end());
    }
    const Value& output = *body.outputs()[num_state + i];
    OPFORGE_ASSIGN_OR_RETURN(
        values.emplace_back(),
        StackIterations(context, scanned[i], output,
                        ListEntry(context, "scan_output_axes", i),
                        output.type().dtype));
  }
  return absl::OkStatus();
}

absl::Status GiveAll(KernelContext& context, std::vector<Tensor> values) {
  for (int i = 0; i < context.num_outputs(); ++i) {
    context.SetOutput(i, std::move(values[i]));
  }
  return absl::OkStatus();
}

// `items` has `length` entries along its first dim, and is filled up with
// zeros.
absl::StatusOr<Tensor> PadItems(const Tensor& items, int64_t length) {
  Sizes dims(items.dims().begin(), items.dims().end());
  dims[0] = length;
  OPFORGE_ASSIGN_OR_RETURN(Tensor padded,
                           Tensor::Allocate(items.dtype(), dims));
  CopyElements(items, 0, padded, 0, items.num_elements());
  ClearElements(padded, items.num_elements(),
                padded.num_elements() - items.num_elements());
  return padded;
}

// In version 8 every value has a batch dim first, and each entry of the batch
// may have a length of its own.
absl::Status RunBatchedScan(KernelContext& context) {
  const int num_values = context.num_inputs() - 1;
  const int64_t num_state =
      num_values - context.attr("num_scan_inputs").AsInt();
  const Tensor& last = context.input(num_values);
  if (last.rank() < 2)
    return Invalid("a scan input must have at least two dims");
  for (int i = 0; i <= num_values; ++i) {
    if (context.has_input(i) && (context.input(i).rank() == 0 ||
                                 context.input(i).dim(0) != last.dim(0))) {
      return Invalid("the inputs must have one batch size");
    }
  }
  std::vector<std::vector<Tensor>> entries(context.num_outputs());
  for (int64_t entry = 0; entry < last.dim(0); ++entry) {
    const int64_t length = context.has_input("sequence_lens")
                               ? context.input("sequence_lens").IntAt(entry)
                               : last.dim(1);
    if (length < 0 || length > last.dim(1)) {
      return Invalid("sequence_lens[", entry, "] = ", length,
                     " is not from 0 to ", last.dim(1));
    }
    std::vector<Tensor> values(num_values);
    for (int i = 0; i < num_values; ++i) {
      OPFORGE_ASSIGN_OR_RETURN(values[i], TakeItem(context.input(1 + i), 0,
                                                   entry, context.allocator()));
    }
    OPFORGE_RETURN_IF_ERROR(ScanOnce(context, values, length));
    for (int i = 0; i < context.num_outputs(); ++i) {
      OPFORGE_ASSIGN_OR_RETURN(
          entries[i].emplace_back(),
          i < num_state ? values[i] : PadItems(values[i], last.dim(1)));
    }
  }
  if (last.dim(0) == 0) return Invalid("the batch must not be empty");
  std::vector<Tensor> outputs;
  for (const std::vector<Tensor>& items : entries) {
    OPFORGE_ASSIGN_OR_RETURN(outputs.emplace_back(),
                             JoinItems(items, 0, true, context.allocator()));
  }
  return GiveAll(context, std::move(outputs));
}

absl::Status RunScan(KernelContext& context) {
  if (context.version() < 9) return RunBatchedScan(context);
  std::vector<Tensor> values(context.num_inputs());
  for (int i = 0; i < context.num_inputs(); ++i) values[i] = context.input(i);
  OPFORGE_RETURN_IF_ERROR(ScanOnce(context, values, -1));
  return GiveAll(context, std::move(values));
}

absl::Status RunSequenceMap(KernelContext& context) {
  const size_t length = context.input("input_sequence").items().size();
  SubgraphCall call(*context.node().subgraph("body"));
  std::vector<std::vector<Tensor>> sequences(call.outputs.size());
  for (const Tensor* input : context.inputs()) {
    if (!input->is_array() && input->items().size() != length) {
      return Invalid("the sequences must have one length, but have ", length,
                     " and ", input->items().size(), " item(s)");
    }
  }
  for (size_t item = 0; item < length; ++item) {
    for (int i = 0; i < context.num_inputs(); ++i) {
      const Tensor& input = context.input(i);
      call.inputs[i] = input.is_array() ? input : input.items()[item];
    }
    if (const absl::Status status = call.Run(context); !status.ok()) {
      return WithContext(absl::StrCat("item ", item), status);
    }
    for (size_t i = 0; i < sequences.size(); ++i) {
      sequences[i].push_back(std::move(call.outputs[i]));
    }
  }
  for (int i = 0; i < context.num_outputs(); ++i) {
    context.SetOutput(
        i, Tensor::OfItems(Form::kSequence, context.output_type(i).dtype,
                           std::move(sequences[i])));
  }
  return absl::OkStatus();
}

absl::StatusOr<Kernel::Function> PrepareLoop(PrepareContext& context) {
  return LoopRun(context.node());
}

REG_KERNEL(If, Kernel::Prepared("branch", PrepareIf).RunsSubgraphs());
REG_KERNEL(Loop, Kernel::Prepared("loop", PrepareLoop).RunsSubgraphs());
REG_KERNEL(Scan, Kernel("loop", RunScan).RunsSubgraphs());
REG_KERNEL(SequenceMap, Kernel("loop", RunSequenceMap).RunsSubgraphs());

}  // namespace
}  // namespace onnx

namespace tensorflow_ops {
REG_KERNEL(If, Kernel::Prepared("branch", onnx::PrepareIf).RunsSubgraphs());
}  // namespace tensorflow_ops

}  // namespace opforge
