#include "graph/evaluate.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "graph/base/mistake.h"
#include "graph/infer_context.h"
#include "graph/status.h"

namespace opforge {
namespace {

// A port that this version of the op lacks rules nothing out.
bool PortHasTypes(const Node& node, const std::string& port,
                  const TypeSet& types,
                  absl::Span<const ValueType* const> inputs,
                  absl::Span<const ValueType> outputs) {
  const int input_port = node.op().FindInput(port);
  const int output_port = input_port < 0 ? node.op().FindOutput(port) : -1;
  if (input_port < 0 && output_port < 0) return true;
  const PortRange range = input_port >= 0 ? node.InputRange(input_port)
                                          : node.OutputRange(output_port);
  for (int i = range.begin; i < range.end(); ++i) {
    const ValueType* type = input_port >= 0 ? inputs[i] : &outputs[i];
    if (type != nullptr && !types.Contains(type->form, type->dtype)) {
      return false;
    }
  }
  return true;
}

bool Fits(const Tensor& tensor, const ValueType& type) {
  if (tensor.dtype() != type.dtype) return false;
  if (!type.shape.has_rank()) return true;
  return std::equal(tensor.dims().begin(), tensor.dims().end(),
                    type.shape.dims().begin(), type.shape.dims().end(),
                    [](int64_t size, Dim dim) {
                      return !dim.is_constant() || dim.value() == size;
                    });
}

}  // namespace

const Kernel* SelectKernel(const Node& node,
                           absl::Span<const ValueType* const> inputs,
                           absl::Span<const ValueType> outputs,
                           const KernelFilter& filter) {
  for (const Kernel* kernel : node.op().kernels) {
    if (filter && !filter(*kernel)) continue;
    const bool types_fit = std::all_of(
        kernel->port_types.begin(), kernel->port_types.end(),
        [&](const auto& limit) {
          return PortHasTypes(node, limit.first, limit.second, inputs, outputs);
        });
    if (types_fit && (!kernel->predicate || kernel->predicate(node, inputs))) {
      return kernel;
    }
  }
  return nullptr;
}

absl::Status RunKernel(const Node& node, const Kernel& kernel,
                       absl::Span<const Tensor* const> inputs,
                       absl::Span<const ValueType> output_types,
                       absl::Span<Tensor> outputs,
                       const KernelResources& resources) {
  KernelContext context(node, inputs, output_types, outputs, resources);
  OPFORGE_RETURN_IF_ERROR(CatchMistakes([&] { return kernel.run(context); }));
  for (int i = 0; i < node.num_outputs(); ++i) {
    if (node.output(i) != nullptr && !Fits(outputs[i], output_types[i])) {
      return absl::InternalError(absl::StrCat(
          "kernel '", kernel.name, "' gave ",
          outputs[i].has_value() ? outputs[i].type().ToString() : "nothing",
          " for output ", i, ", where the shape rule says ",
          output_types[i].ToString()));
    }
  }
  return absl::OkStatus();
}

absl::Status EvaluateNode(const Node& node, const Kernel& kernel,
                          absl::Span<const Tensor* const> inputs,
                          absl::Span<const DataType> output_dtypes,
                          absl::Span<Tensor> outputs,
                          const KernelResources& resources) {
  absl::InlinedVector<ValueType, 4> input_types(inputs.size());
  absl::InlinedVector<const ValueType*, 4> present(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] == nullptr) continue;
    input_types[i] = inputs[i]->type();
    present[i] = &input_types[i];
  }
  absl::InlinedVector<ValueType, 2> output_types(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    output_types[i].dtype = output_dtypes[i];
  }
  InferContext context(node, present, inputs, absl::MakeSpan(output_types));
  if (const absl::Status status = ApplyShapeRules(context); !status.ok()) {
    return {status.code(), absl::StrCat(status.message(), "; ",
                                        DescribeInputs(node, present))};
  }
  return RunKernel(node, kernel, inputs, output_types, outputs, resources);
}

std::string DescribeInputs(const Node& node,
                           absl::Span<const ValueType* const> inputs) {
  constexpr int kMaxShown = 12;
  std::string text;
  for (int i = 0; i < node.num_inputs(); ++i) {
    if (i == kMaxShown) return absl::StrCat(text, ", ...");
    if (inputs[i] == nullptr) continue;
    absl::StrAppend(&text, text.empty() ? "" : ", ", node.InputName(i), " is ",
                    inputs[i]->ToString());
  }
  return text;
}

}  // namespace opforge
