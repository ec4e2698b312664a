#include "graph/evaluate.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "absl/container/inlined_vector.h"
#include "graph/evaluation/mistakes.h"
#include "graph/infer_context.h"
#include "graph/status.h"

namespace opforge {
namespace {

// A port that this version of the op lacks rules nothing out.
bool PortHasTypes(const Node& node, PortName port, const TypeSet& types,
                  absl::Span<const ValueType* const> inputs,
                  absl::Span<const ValueType> outputs) {
  const bool is_input = Op::FindKey(node.op().input_keys, port) != nullptr;
  const PortRange range =
      is_input ? node.InputRange(port) : node.OutputRange(port);
  for (int i = range.begin; i < range.end(); ++i) {
    const ValueType* type = is_input ? inputs[i] : &outputs[i];
    if (type != nullptr && !types.Contains(type->form, type->dtype)) {
      return false;
    }
  }
  return true;
}

// Stands in for a kernel whose predicate made a mistake, so that the error
// comes out where the node would have run. It lives as long as any other.
const Kernel* FailingKernel(const absl::Status& error) {
  static std::mutex mutex;
  static auto* const kernels = new std::map<std::string, Kernel>;
  const std::scoped_lock lock(mutex);
  const auto fail = [error](KernelContext&) { return error; };
  return &kernels->try_emplace(std::string(error.message()), "mistaken", fail)
              .first->second;
}

// Sets `applies` to what the kernel's predicate says.
absl::Status AskPredicate(const Kernel& kernel, const Node& node,
                          absl::Span<const ValueType* const> inputs,
                          bool& applies) {
  const auto ask = [&] {
    applies = kernel.predicate(node, inputs);
    return absl::OkStatus();
  };
  return CatchMistakes(ask, [&](const Mistake& mistake) {
    return MistakeError(
        absl::StrCat("the predicate of kernel '", kernel.name, "'"), mistake,
        node);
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
    if (!types_fit) continue;
    if (!kernel->predicate) return kernel;
    bool applies = false;
    const absl::Status status = AskPredicate(*kernel, node, inputs, applies);
    if (!status.ok()) return FailingKernel(status);
    if (applies) return kernel;
  }
  return nullptr;
}

absl::StatusOr<InputSet> SizeOutputs(const Node& node,
                                     absl::Span<const Rule> rules,
                                     absl::Span<const Tensor* const> inputs,
                                     absl::Span<ValueType> outputs) {
  absl::InlinedVector<ValueType, 4> input_types(inputs.size());
  absl::InlinedVector<const ValueType*, 4> present(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] == nullptr) continue;
    input_types[i] = inputs[i]->type();
    present[i] = &input_types[i];
  }
  InferContext context(node, present, inputs, outputs);
  absl::Status status = ApplyShapeRules(rules, context);
  if (status.ok()) return context.read();
  return absl::Status(
      status.code(),
      absl::StrCat(status.message(), "; ", DescribeInputs(node, present)));
}

absl::Status Misfit(const Kernel& kernel, int index, const Tensor& output,
                    const ValueType& type) {
  return absl::InternalError(absl::StrCat(
      "kernel '", kernel.name, "' gave ",
      output.has_value() ? output.type().ToString() : "nothing", " for output ",
      index, ", where the shape rule says ", type.ToString()));
}

absl::Status RunKernel(const Node& node, const Kernel& kernel,
                       absl::Span<const Tensor* const> inputs,
                       absl::Span<const ValueType> output_types,
                       absl::Span<Tensor> outputs,
                       const KernelResources& resources) {
  KernelContext context(node, inputs, output_types, outputs, resources);
  const auto to_error = [&](const Mistake& mistake) {
    return MistakeError(absl::StrCat("kernel '", kernel.name, "'"), mistake,
                        node, inputs, outputs);
  };
  OPFORGE_RETURN_IF_ERROR(
      CatchMistakes([&] { return kernel.run(context); }, to_error));
  for (int i = 0; i < node.num_outputs(); ++i) {
    if (node.output(i) != nullptr && !Fits(outputs[i], output_types[i])) {
      return Misfit(kernel, i, outputs[i], output_types[i]);
    }
  }
  return absl::OkStatus();
}

absl::Status EvaluateNode(const Node& node, const Kernel& kernel,
                          absl::Span<const Tensor* const> inputs,
                          absl::Span<const DataType> output_dtypes,
                          absl::Span<Tensor> outputs,
                          const KernelResources& resources) {
  absl::InlinedVector<ValueType, 2> output_types(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    output_types[i].dtype = output_dtypes[i];
  }
  OPFORGE_RETURN_IF_ERROR(SizeOutputs(node, node.op().shape_rules, inputs,
                                      absl::MakeSpan(output_types))
                              .status());
  return RunKernel(node, kernel, inputs, output_types, outputs, resources);
}

absl::Status RunAfterOwnRules(const Kernel& kernel,
                              absl::Span<const Rule> rules,
                              KernelContext& context) {
  absl::InlinedVector<ValueType, 2> types(context.num_outputs());
  for (int i = 0; i < context.num_outputs(); ++i) {
    types[i].dtype = context.output_type(i).dtype;
  }
  OPFORGE_RETURN_IF_ERROR(SizeOutputs(context.node(), rules, context.inputs(),
                                      absl::MakeSpan(types))
                              .status());
  for (int i = 0; i < context.num_outputs(); ++i) {
    const Shape& own = types[i].shape;
    if (own.is_static() && !Fits(own.ToSizes(), context.output_type(i).shape)) {
      return Invalid("kernel '", kernel.name, "' would give ", own.ToString(),
                     " for output ", i,
                     ", where the shape rule that replaced its own says ",
                     context.output_type(i).shape.ToString());
    }
  }
  KernelContext own_context = context.WithOutputTypes(types);
  return kernel.run(own_context);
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
