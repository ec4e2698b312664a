#include "testing/opcheck/op_case.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstring>
#include <functional>
#include <limits>
#include <numeric>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graph/tensors/half.h"

namespace opforge::opcheck {
namespace {

constexpr int64_t kMaxShownElements = 24;

int64_t SaturatedInteger(double value, int bits, bool is_signed) {
  if (std::isnan(value)) return 0;
  const int64_t most = std::numeric_limits<int64_t>::max() >>
                       std::max(0, 63 - bits + (is_signed ? 1 : 0));
  const int64_t least = is_signed ? -most - 1 : 0;
  if (value >= static_cast<double>(most)) return most;
  if (value <= static_cast<double>(least)) return least;
  return static_cast<int64_t>(value);
}

void StoreElement(double value, int64_t at, Tensor& tensor) {
  const auto store = [&](auto element) {
    tensor.mutable_data<decltype(element)>()[at] = element;
  };
  const auto single = static_cast<float>(value);
  switch (tensor.dtype()) {
    case DT_FLOAT:
      return store(single);
    case DT_DOUBLE:
      return store(value);
    case DT_FLOAT16:
      return store(Float16::From(single));
    case DT_BF16:
      return store(BFloat16::From(single));
    case DT_COMPLEX64:
      return store(std::complex<float>(single, single / 2));
    case DT_COMPLEX128:
      return store(std::complex<double>(value, value / 2));
    case DT_BOOL:
      return store(value != 0);
    default:
      break;
  }
  // The other types take any bits, so a small integer serves for all.
  const int bits = ElementBits(tensor.dtype());
  const int64_t integer =
      SaturatedInteger(value, bits, IsSignedInteger(tensor.dtype()));
  for (int bit = 0; bit < std::min(bits, 64); ++bit) {
    const int64_t place = at * bits + bit;
    tensor.mutable_data<uint8_t>()[place / 8] |= ((integer >> bit) & 1)
                                                 << (place % 8);
  }
}

std::string ListElements(const Tensor& tensor) {
  std::vector<std::string> elements;
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    elements.push_back(i < kMaxShownElements ? ElementText(tensor, i) : "...");
    if (i == kMaxShownElements) break;
  }
  return absl::StrCat("[", absl::StrJoin(elements, ", "), "]");
}

}  // namespace

int64_t ElementCount(const Sizes& dims) {
  return std::accumulate(dims.begin(), dims.end(), int64_t{1},
                         std::multiplies<>());
}

std::vector<ValueType> UsableTypes(const TypeSet& types) {
  std::vector<ValueType> usable = types.Members();
  std::erase_if(usable, [](const ValueType& type) {
    return ElementBits(type.dtype) == 0 || type.form == Form::kOther;
  });
  if (!usable.empty() && usable[0].is_tensor()) {
    std::erase_if(usable, [](const auto& type) { return !type.is_tensor(); });
  }
  return usable;
}

std::string ElementText(const Tensor& tensor, int64_t position) {
  const DataType dtype = tensor.dtype();
  if (IsFloating(dtype)) return absl::StrCat(tensor.DoubleAt(position));
  if (IsInteger(dtype) || dtype == DT_BOOL) {
    return absl::StrCat(tensor.IntAt(position));
  }
  if (dtype == DT_STRING) {
    return "'" + absl::CEscape(tensor.data<std::string>()[position]) + "'";
  }
  const int bits = ElementBits(dtype);
  const char* bytes = tensor.data<char>() + position * bits / 8;
  return "bytes " + absl::BytesToHexString(
                        {bytes, static_cast<size_t>(std::max(1, bits / 8))});
}

void Operand::Resize(const Sizes& new_dims) {
  std::vector<double> resized(ElementCount(new_dims));
  if (resized.size() == values.size()) resized = values;
  const bool moves = resized.size() != values.size() && !values.empty();
  for (size_t i = 0; moves && i < resized.size(); ++i) {
    auto rest = static_cast<int64_t>(i);
    int64_t source = 0;
    int64_t stride = 1;
    for (size_t k = 1; k <= std::min(dims.size(), new_dims.size()); ++k) {
      const int64_t old_size = dims[dims.size() - k];
      const int64_t new_size = new_dims[new_dims.size() - k];
      source += rest % new_size % old_size * stride;
      rest /= new_size;
      stride *= old_size;
    }
    resized[i] = values[source];
  }
  dims = new_dims;
  values = std::move(resized);
}

Tensor Operand::ToTensor() const {
  Tensor tensor = Tensor::Allocate(dtype, dims).value_or(Tensor());
  if (dtype != DT_STRING) {
    std::fill_n(tensor.mutable_data(), tensor.num_bytes(), std::byte{0});
  }
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    const double value = values[i];
    if (dtype != DT_STRING) {
      StoreElement(value, i, tensor);
    } else if (value >= 0 && value < static_cast<double>(texts.size())) {
      tensor.mutable_data<std::string>()[i] = texts[static_cast<size_t>(value)];
    } else {
      tensor.mutable_data<std::string>()[i] = absl::StrCat(value);
    }
  }
  return tensor;
}

std::string Operand::ToString() const {
  if (form != Form::kTensor || values.empty()) return type().ToString();
  return absl::StrCat(type().ToString(), " = ", ListElements(ToTensor()));
}

OpCase::OpCase(const Op& op) : op(&op), inputs(op.inputs.size()) {
  for (const Op::Port& port : op.outputs) {
    const bool left_out =
        port.arity == Arity::kOptional && !output_counts.empty();
    output_counts.push_back(left_out ? 0 : std::max(1, port.min_count));
  }
}

std::vector<Operand*> OpCase::Operands() {
  std::vector<Operand*> all;
  for (std::vector<Operand>& port : inputs) {
    for (Operand& operand : port) all.push_back(&operand);
  }
  return all;
}

const AttrValue& OpCase::attr(absl::string_view name) const {
  static const auto* const none = new AttrValue;
  for (const Attribute& given : attrs) {
    if (given.name == name) return given.value;
  }
  const Op::Attr* declared = op->FindAttr(name);
  return declared != nullptr ? declared->default_value : *none;
}

void OpCase::SetAttr(const std::string& name, AttrValue value) {
  Attribute given = {name, std::move(value)};
  std::erase_if(attrs,
                [&](const Attribute& a) { return a.name == given.name; });
  if (given.value.has_value()) attrs.push_back(std::move(given));
}

const Node& OpCase::AddTo(
    Graph& graph, absl::FunctionRef<Value*(const Operand&)> add_input) const {
  std::vector<Value*> flat_inputs;
  std::vector<int> dynamic_inputs;
  for (size_t port = 0; port < inputs.size(); ++port) {
    for (const Operand& operand : inputs[port]) {
      flat_inputs.push_back(add_input(operand));
    }
    if (op->inputs[port].arity == Arity::kDynamic) {
      dynamic_inputs.push_back(static_cast<int>(inputs[port].size()));
    } else if (inputs[port].empty()) {
      flat_inputs.push_back(nullptr);
    }
  }
  std::vector<Value*> flat_outputs;
  std::vector<int> dynamic_outputs;
  for (size_t port = 0; port < output_counts.size(); ++port) {
    for (int i = 0; i < output_counts[port]; ++i) {
      flat_outputs.push_back(graph.AddValue(op->outputs[port].name));
    }
    if (op->outputs[port].arity == Arity::kDynamic) {
      dynamic_outputs.push_back(output_counts[port]);
    } else if (output_counts[port] == 0) {
      flat_outputs.push_back(nullptr);
    }
  }
  // Models end their lists at the last that is given.
  for (std::vector<Value*>* list : {&flat_inputs, &flat_outputs}) {
    while (!list->empty() && list->back() == nullptr) list->pop_back();
  }
  Node& node = *graph.AddNode(*op, flat_inputs, flat_outputs, op->name, {});
  node.SetDynamicCounts(std::move(dynamic_inputs), std::move(dynamic_outputs));
  for (const Attribute& given : attrs) node.SetAttr(given.name, given.value);
  return node;
}

std::string OpCase::ToString() const {
  std::vector<std::string> parts;
  for (size_t port = 0; port < inputs.size(); ++port) {
    for (const Operand& operand : inputs[port]) {
      parts.push_back(op->inputs[port].name + ": " + operand.ToString());
    }
  }
  for (const Attribute& given : attrs) {
    parts.push_back(given.name + "=" + given.value.ToString());
  }
  std::string text =
      absl::StrCat(op->name, "(", absl::StrJoin(parts, ", "), ")");
  if (output_counts != OpCase(*op).output_counts) {
    absl::StrAppend(&text, ", with ", absl::StrJoin(output_counts, " + "),
                    " outputs");
  }
  if (op->version < VersionRange::kOpen - 1) {
    absl::StrAppend(&text, ", at version ", op->version);
  }
  return text;
}

}  // namespace opforge::opcheck
