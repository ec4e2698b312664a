#include "graph/ir/value.h"

#include "graph/ir.h"
#include "graph/ir/block_pool.h"
#include "graph/ir/input_contents.h"

namespace opforge {

struct Value::Constant {
  ValueType type;
  Tensor tensor;
  TensorLoader load;
};

Value::Value(Graph* graph, int id, std::string name)
    : graph_(graph), id_(id), name_(std::move(name)) {}

Value::~Value() = default;

// NOLINTNEXTLINE(misc-new-delete-overloads)
void Value::operator delete(void* block) { BlockPool::Free(block); }

void Value::set_type(ValueType type) {
  ImportDims(graph_->dim_table(), type);
  type_ = std::move(type);
}

void Value::DeclareType(ValueType type) {
  ImportDims(graph_->dim_table(), type);
  if (is_input_) type_ = type;
  declared_type_ = std::make_unique<ValueType>(std::move(type));
  Touch();
}

void Value::DeclareContents(std::unique_ptr<InputContents> contents) {
  contents_ = std::move(contents);
  Touch();
}

const Tensor* Value::loaded_constant() const {
  return constant_ != nullptr && constant_->tensor.has_value()
             ? &constant_->tensor
             : nullptr;
}

absl::StatusOr<Tensor> Value::LoadConstant() const {
  return constant_->load ? constant_->load() : constant_->tensor;
}

const ValueType& Value::constant_type() const { return constant_->type; }

void Value::SetConstant(Tensor tensor) {
  SetConstant(tensor.type(), nullptr);
  constant_->tensor = std::move(tensor);
}

void Value::SetConstant(ValueType type, TensorLoader load) {
  ImportDims(graph_->dim_table(), type);
  if (!is_input_ || declared_type_ == nullptr) type_ = type;
  constant_ = std::make_unique<Constant>(
      Constant{std::move(type), Tensor(), std::move(load)});
  Touch();
}

void Value::ShareConstant(const Value& other) {
  const Constant shared = *other.constant_;
  SetConstant(shared.type, shared.load);
  constant_->tensor = shared.tensor;
}

void Value::Touch() { revision_ = graph_->Touch(); }

}  // namespace opforge
