#include "parser/tensorflow_hook.h"

#include <map>
#include <mutex>

namespace opforge {
namespace {

struct TensorFlowHooks {
  static TensorFlowHooks& Get() {
    static auto* const hooks = new TensorFlowHooks;
    return *hooks;
  }

  std::mutex mutex;
  std::map<std::string, TensorFlowImportHook> by_op;
};

std::vector<int64_t> IntsOf(const Tensor& tensor) {
  std::vector<int64_t> values(tensor.num_elements());
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    values[i] = tensor.IntAt(i);
  }
  return values;
}

}  // namespace

const Tensor* FixedInts(const Value& value) {
  const Tensor* tensor = value.is_input() ? nullptr : value.loaded_constant();
  return tensor != nullptr &&
                 (tensor->dtype() == DT_INT32 || tensor->dtype() == DT_INT64)
             ? tensor
             : nullptr;
}

const Value& WithoutIdentities(const Value& value) {
  const Value* source = &value;
  while (source->producer() != nullptr &&
         source->producer()->op().domain == kOnnxDomain &&
         source->producer()->op().name == "Identity") {
    source = source->producer()->input(0);
  }
  return *source;
}

std::vector<int64_t> TensorFlowNode::ConstantInts(int index) {
  if (const Tensor* tensor = FixedInts(WithoutIdentities(*input(index))))
    return IntsOf(*tensor);
  Fail(absl::UnimplementedError(absl::StrCat(
      "input ", index, " is supported only as an integer constant")));
  return {};
}

int64_t TensorFlowNode::ConstantInt(int index) {
  const std::vector<int64_t> values = ConstantInts(index);
  if (values.size() == 1) return values[0];
  Fail(Invalid("input ", index, " must have one element"));
  return 0;
}

AttrValue TensorFlowNode::RequiredAttr(absl::string_view name, AttrKind kind) {
  AttrValue value = attr(name);
  if (value.kind() == kind) return value;
  Fail(Invalid("it needs attribute '", name, "', as a ", AttrKindName(kind)));
  return {};
}

Value* TensorFlowNode::Onnx(absl::string_view op_name,
                            absl::Span<Value* const> operands,
                            std::vector<Attribute> attrs) {
  return graph()
      .AddNode(kOnnxDomain, op_name, operands, std::move(attrs), 1, {})
      ->output();
}

Value* TensorFlowNode::AddConstant(absl::StatusOr<Tensor> tensor) {
  if (tensor.ok()) return graph().AddConstant("", *std::move(tensor));
  Fail(tensor.status());
  return graph().AddValue("");
}

Value* TensorFlowNode::Ints(absl::Span<const int64_t> values) {
  return AddConstant(Tensor::Copy(DT_INT64,
                                  {static_cast<int64_t>(values.size())},
                                  values.data(), values.size() * 8));
}

Value* TensorFlowNode::Scalar(int64_t value, DataType type) {
  return Cast(AddConstant(Tensor::Copy(DT_INT64, {}, &value, 8)), type);
}

Value* TensorFlowNode::Cast(Value* value, DataType type) {
  const Tensor* tensor = FixedInts(*value);
  if (tensor != nullptr && tensor->dtype() == type) return value;
  if (tensor == nullptr || (type != DT_INT64 && type != DT_INT32)) {
    return Onnx("Cast", {value}, {{"to", AttrValue::OfType(type)}});
  }
  const std::vector<int64_t> wide = IntsOf(*tensor);
  if (type == DT_INT64)
    return AddConstant(
        Tensor::Copy(type, tensor->dims(), wide.data(), wide.size() * 8));
  const std::vector<int32_t> narrow(wide.begin(), wide.end());
  return AddConstant(
      Tensor::Copy(type, tensor->dims(), narrow.data(), narrow.size() * 4));
}

bool AddTensorFlowImportHook(std::string op, TensorFlowImportHook hook) {
  TensorFlowHooks& hooks = TensorFlowHooks::Get();
  const std::lock_guard lock(hooks.mutex);
  hooks.by_op[std::move(op)] = std::move(hook);
  return true;
}

TensorFlowImportHook FindTensorFlowImportHook(const std::string& op) {
  TensorFlowHooks& hooks = TensorFlowHooks::Get();
  const std::lock_guard lock(hooks.mutex);
  const auto found = hooks.by_op.find(op);
  return found != hooks.by_op.end() ? found->second : TensorFlowImportHook();
}

}  // namespace opforge
