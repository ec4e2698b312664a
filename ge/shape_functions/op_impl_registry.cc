#include "register/op_impl_registry.h"

#include <algorithm>

#include "ge/shape_functions/shape_function.h"

namespace gert {
namespace {

using opforge::AttrValue;

std::vector<AttrValue> DeclaredThen(const opforge::Node& node,
                                    const std::vector<AttrValue>& others) {
  std::vector<AttrValue> values;
  for (const opforge::Op::Attr& attr : node.op().attrs) {
    values.push_back(node.attr(attr.name));
  }
  values.insert(values.end(), others.begin(), others.end());
  return values;
}

template <typename T>
const T* ItemOrNull(const std::vector<T>& items, size_t index) {
  return index < items.size() ? &items[index] : nullptr;
}

ge::graphStatus TypesLikeFirstInput(InferDataTypeContext* context) {
  for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i) {
    context->SetOutputDataType(i, context->GetInputDataType(0));
  }
  return ge::GRAPH_SUCCESS;
}

bool LacksElements(const ge::ShapeCall& call, int32_t port) {
  const opforge::Node& node = call.context->node();
  if (port < 0 || port >= std::ssize(node.op().inputs)) return false;
  const opforge::PortRange range = node.InputRange(port);
  for (int i = range.begin; i < range.end(); ++i) {
    if (call.context->has_input(i) && call.constants[i] == nullptr) return true;
  }
  return false;
}

}  // namespace

ExtendedKernelContext::ExtendedKernelContext(
    ge::ShapeCall& call, const std::vector<AttrValue>& private_attrs)
    : call_(&call),
      name_(call.context->node().name()),
      attrs_(DeclaredThen(call.context->node(), private_attrs)) {
  const opforge::InferContext& context = *call.context;
  const opforge::Node& node = context.node();
  for (int port = 0; port < std::ssize(node.op().inputs); ++port) {
    const size_t start = inputs_.size();
    const opforge::PortRange range = node.InputRange(port);
    for (int i = range.begin; i < range.end(); ++i) {
      if (!context.has_input(i)) continue;
      inputs_.emplace_back(context.input(i).dtype, call.formats.inputs[i],
                           ShapeOf(call.input_dims[i]), call.constants[i],
                           &call.lacked_elements);
    }
    input_ports_.emplace_back(start, inputs_.size() - start);
  }
  for (int port = 0; port < std::ssize(node.op().outputs); ++port) {
    const opforge::PortRange range = node.OutputRange(port);
    output_ports_.emplace_back(range.begin, range.count);
  }
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    output_descs_.emplace_back(call.outputs[i].dtype, call.formats.outputs[i],
                               Shape());
  }
}

const char* ExtendedKernelContext::GetNodeType() const {
  return call_->context->node().op().name.c_str();
}

size_t ExtendedKernelContext::GetComputeNodeOutputNum() const {
  return call_->outputs.size();
}

const AnchorInstanceInfo* ExtendedKernelContext::GetIrInputInstanceInfo(
    size_t port) const {
  return ItemOrNull(input_ports_, port);
}

const AnchorInstanceInfo* ExtendedKernelContext::GetIrOutputInstanceInfo(
    size_t port) const {
  return ItemOrNull(output_ports_, port);
}

const Tensor* ExtendedKernelContext::GetInputDesc(size_t index) const {
  return ItemOrNull(inputs_, index);
}

const Tensor* ExtendedKernelContext::GetOutputDesc(size_t index) const {
  return ItemOrNull(output_descs_, index);
}

const Tensor* ExtendedKernelContext::GetDynamicInputDesc(
    size_t port, size_t instance) const {
  const AnchorInstanceInfo* info = GetIrInputInstanceInfo(port);
  if (info == nullptr || instance >= info->GetInstanceNum()) return nullptr;
  return &inputs_[info->GetInstanceStart() + instance];
}

Shape* InferShapeContext::GetOutputShape(size_t index) {
  if (index >= outputs_.size()) return nullptr;
  return outputs_[index] ? &*outputs_[index] : &outputs_[index].emplace();
}

ge::DataType InferDataTypeContext::GetOutputDataType(size_t index) const {
  const ge::ShapeCall::Output* output = ItemOrNull(call().outputs, index);
  return output == nullptr ? ge::DT_UNDEFINED : output->dtype;
}

ge::graphStatus InferDataTypeContext::SetOutputDataType(size_t index,
                                                        ge::DataType dtype) {
  if (index >= call().outputs.size()) return ge::GRAPH_FAILED;
  call().outputs[index].dtype = dtype;
  return ge::GRAPH_SUCCESS;
}

OpImplRegister& OpImplRegister::InferShape(
    Function<InferShapeContext> function) {
  shapes_ = function;
  return *this;
}

OpImplRegister& OpImplRegister::InferDataType(
    Function<InferDataTypeContext> function) {
  types_ = function;
  return *this;
}

OpImplRegister& OpImplRegister::InferOutDataTypeSameWithFirstInput() {
  return InferDataType(TypesLikeFirstInput);
}

OpImplRegister& OpImplRegister::InputsDataDependency(
    std::initializer_list<int32_t> ports) {
  needed_ports_.insert(needed_ports_.end(), ports);
  return *this;
}

OpImplRegister& OpImplRegister::OutputShapeDependOnCompute(
    std::initializer_list<int32_t> ports) {
  computed_ports_.insert(computed_ports_.end(), ports);
  return *this;
}

OpImplRegister& OpImplRegister::AddPrivate(AttrValue value) {
  private_attrs_.push_back(std::move(value));
  return *this;
}

OpImplRegister& OpImplRegister::PrivateAttr(const char* /*name*/) {
  return AddPrivate({});
}
OpImplRegister& OpImplRegister::PrivateAttr(const char* /*name*/,
                                            int64_t value) {
  return AddPrivate(AttrValue::OfInt(value));
}
OpImplRegister& OpImplRegister::PrivateAttr(const char* /*name*/, float value) {
  return AddPrivate(AttrValue::OfFloat(value));
}
OpImplRegister& OpImplRegister::PrivateAttr(const char* /*name*/, bool value) {
  return AddPrivate(AttrValue::OfBool(value));
}
OpImplRegister& OpImplRegister::PrivateAttr(const char* /*name*/,
                                            const char* value) {
  return AddPrivate(AttrValue::OfString(value));
}
OpImplRegister& OpImplRegister::PrivateAttr(const char* /*name*/,
                                            const std::vector<int64_t>& value) {
  return AddPrivate(AttrValue::OfListInt(value));
}
OpImplRegister& OpImplRegister::PrivateAttr(const char* /*name*/,
                                            const std::vector<float>& value) {
  return AddPrivate(AttrValue::OfListFloat(value));
}

ge::graphStatus OpImplRegistrar::CallShapes(const OpImplRegister& impl,
                                            ge::ShapeCall& call) {
  // Many functions read these elements without testing for null.
  for (const int32_t port : impl.needed_ports_) {
    if (!LacksElements(call, port)) continue;
    call.lacked_elements = true;
    return ge::GRAPH_FAILED;
  }
  InferShapeContext context(call, impl.private_attrs_);
  const ge::graphStatus code = impl.shapes_(&context);
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    if (context.outputs_[i])
      call.outputs[i].dims = DimsOf(*context.outputs_[i]);
  }
  for (const int32_t port : impl.computed_ports_) {
    const AnchorInstanceInfo* info = context.GetIrOutputInstanceInfo(port);
    for (size_t i = 0; info != nullptr && i < info->GetInstanceNum(); ++i) {
      std::vector<int64_t>& dims =
          call.outputs[info->GetInstanceStart() + i].dims;
      std::fill(dims.begin(), dims.end(), ge::UNKNOWN_DIM);
    }
  }
  return code;
}

OpImplRegistrar::OpImplRegistrar(const OpImplRegister& impl) {
  ge::ShapeFunctions functions;
  if (impl.shapes_ != nullptr) {
    functions.shapes = [impl](ge::ShapeCall& call) {
      return CallShapes(impl, call);
    };
  }
  if (impl.types_ != nullptr) {
    functions.types = [impl](ge::ShapeCall& call) {
      InferDataTypeContext context(call, impl.private_attrs_);
      return impl.types_(&context);
    };
  }
  if (functions.shapes || functions.types) {
    ge::RegisterShapeFunctions(impl.domain_, impl.op_, functions);
  }
}

}  // namespace gert
