#include "testing/opcheck/generator.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <string>

#include "testing/opcheck/equation_sampler.h"

namespace opforge::opcheck {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

bool HoldsFractions(DataType dtype) {
  return IsFloating(dtype) || dtype == DT_COMPLEX64 || dtype == DT_COMPLEX128;
}

// The types that an attribute may name, going by the ports that follow it.
std::vector<ValueType> TypesOfAttr(const Op& op, const std::string& name) {
  for (const auto* ports : {&op.outputs, &op.inputs}) {
    for (const Op::Port& port : *ports) {
      if (port.variable < 0 || op.type_variables[port.variable].attr != name) {
        continue;
      }
      std::vector<ValueType> types = UsableTypes(port.types);
      if (!types.empty()) return types;
    }
  }
  return UsableTypes({DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64});
}

}  // namespace

Generator::Generator(const Op& op, Random& random) : op_(op), random_(random) {
  if (absl::StatusOr<Equation> parsed = ParseEquation(op); parsed.ok()) {
    equation_ = *std::move(parsed);
  }
  for (const Op::Port& port : op.inputs) {
    types_.push_back(UsableTypes(port.types));
  }
}

bool Generator::can_generate() const {
  return std::none_of(types_.begin(), types_.end(),
                      [](const auto& types) { return types.empty(); });
}

// Mostly tiny, and now and then past the width of a vector register.
int64_t Generator::DrawSize() {
  if (random_.OneIn(3)) return common_size_;
  if (random_.OneIn(24)) return random_.Pick({8, 9, 16, 17, 33, 64, 70});
  return random_.OneIn(16) ? 0
                           : random_.Pick({1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 6});
}

int64_t Generator::DrawInteger() {
  if (random_.OneIn(8)) return random_.Between(-5, 9);
  return random_.Pick({-2, -1, -1, 0, 0, 0, 1, 1, 1, 2, 2, 3, 4});
}

Sizes Generator::DrawDims(OpCase& target) {
  const std::vector<Operand*> others = target.Operands();
  Sizes model = others.empty() ? Sizes() : random_.Pick(others)->dims;
  const auto borrow = [&] {
    return model.empty() || random_.OneIn(3)
               ? DrawSize()
               : model[random_.Below(model.size())];
  };
  Sizes dims;
  switch (others.empty() ? 4 : random_.Below(6)) {
    case 0:
      return model;
    case 1:
      return {};
    case 2:
      return {DrawListLength(target)};
    case 3:
      return {borrow()};
    default:
      dims.resize(!model.empty() && random_.OneIn(2)
                      ? model.size()
                      : random_.Pick({0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5}));
      std::generate(dims.begin(), dims.end(), borrow);
      return dims;
  }
}

int Generator::DrawListLength(OpCase& target) {
  const std::vector<Operand*> others = target.Operands();
  const int rank = others.empty() ? random_.Below(4) : others[0]->rank();
  const int spatial = std::max(rank - 2, 0);
  return random_.Pick({rank, rank, 2 * rank, spatial, spatial, 2 * spatial, 1,
                       1, 2, random_.Below(5)});
}

// In the styles of indices, axes, permutations, splits and shapes.
std::vector<int64_t> Generator::DrawIntegers(size_t count, OpCase& target) {
  std::vector<int64_t> list(count);
  const auto fill = [&](auto draw) {
    std::generate(list.begin(), list.end(), draw);
  };
  const std::vector<Operand*> others = target.Operands();
  const Sizes model = others.empty() ? Sizes() : random_.Pick(others)->dims;
  const int size =
      model.empty() ? 2 : static_cast<int>(model[random_.Below(model.size())]);
  switch (random_.Below(8)) {
    case 0:
      std::fill(list.begin(), list.end(), random_.Below(3));
      break;
    case 1:
      fill([&] { return DrawInteger(); });
      break;
    case 2:
      fill([&] { return random_.Between(1, 3); });
      break;
    case 3:
      std::iota(list.begin(), list.end(), 0);
      for (size_t i = 1; i < count; ++i) {
        std::swap(list[i], list[random_.Below(i + 1)]);
      }
      break;
    case 4:
      fill([&] { return random_.Between(0, size); });
      std::sort(list.begin(), list.end());
      if (count > 0) list.back() = size;
      if (count > 0) list.front() = 0;
      break;
    case 5:
      fill([&] { return DrawSize(); });
      std::copy_n(model.begin(), std::min(count, model.size()), list.begin());
      break;
    default:
      fill([&] { return random_.Below(std::max(size, 1)); });
  }
  return list;
}

void Generator::Fill(Operand& operand, OpCase& target) {
  std::vector<double>& values = operand.values;
  if (HoldsFractions(operand.dtype) && !random_.OneIn(4)) {
    // Quarters add and multiply exactly, in whatever order.
    const int least = random_.OneIn(3) ? 1 : -12;
    for (double& value : values) value = random_.Between(least, 12) / 4.0;
  } else {
    const std::vector<int64_t> integers = DrawIntegers(values.size(), target);
    values.assign(integers.begin(), integers.end());
  }
}

void Generator::Reshape(Operand& operand, const Sizes& dims, OpCase& target) {
  if (!IsSmall(dims)) return;
  const bool was_empty = operand.values.empty();
  operand.Resize(dims);
  if (was_empty || random_.OneIn(2)) Fill(operand, target);
}

AttrValue Generator::DrawAttr(const Op::Attr& attr, OpCase& target) {
  if (!attr.allowed.empty()) return random_.Pick(attr.allowed);
  const auto list = [&] {
    return DrawIntegers(DrawListLength(target), target);
  };
  const auto type = [&] { return random_.Pick(TypesOfAttr(op_, attr.name)); };
  switch (attr.kind) {
    case AttrKind::kInt:
      return AttrValue::OfInt(DrawInteger());
    case AttrKind::kFloat:
      return AttrValue::OfFloat(random_.Pick({0.F, .5F, 1.F, 2.F, -1.5F}));
    case AttrKind::kBool:
      return AttrValue::OfBool(random_.OneIn(2));
    case AttrKind::kString:
      // Only an example can tell which texts mean something.
      return attr.required && !target.attr(attr.name).has_value()
                 ? AttrValue::OfString("a")
                 : target.attr(attr.name);
    case AttrKind::kType:
      return AttrValue::OfType(type().dtype);
    case AttrKind::kValueType:
      return AttrValue::OfValueType(type());
    case AttrKind::kTensor: {
      Operand operand = {.dtype = type().dtype};
      operand.Resize({random_.OneIn(2) ? 1 : DrawSize()});
      Fill(operand, target);
      return AttrValue::OfTensor(operand.ToTensor());
    }
    case AttrKind::kListInt:
      return AttrValue::OfListInt(list());
    case AttrKind::kListListInt:
      return AttrValue::OfListListInt({list(), list()});
    case AttrKind::kListFloat: {
      const std::vector<int64_t> values = list();
      return AttrValue::OfListFloat(
          std::vector<float>(values.begin(), values.end()));
    }
    case AttrKind::kListBool: {
      const std::vector<int64_t> values = list();
      return AttrValue::OfListBool({values.begin(), values.end()});
    }
    case AttrKind::kListString: {
      std::vector<std::string> texts;
      for (const int64_t value : list()) texts.push_back(std::to_string(value));
      return AttrValue::OfListString(texts);
    }
    case AttrKind::kListType:
      return AttrValue::OfListType({type().dtype});
    default:
      return target.attr(attr.name);
  }
}

void Generator::RedrawAttr(const Op::Attr& attr, OpCase& target) {
  const bool unset = !attr.required && random_.OneIn(3);
  target.SetAttr(attr.name, unset ? AttrValue() : DrawAttr(attr, target));
}

// Types that are drawn port by port would seldom stand in one column.
void Generator::RedrawColumn(OpCase& target) {
  const int column = random_.Below(op_.num_columns);
  // Ports with the same choice then choose alike, as most ops want.
  const size_t choice = random_.Below(kDataTypeLimit);
  for (size_t port = 0; port < op_.inputs.size(); ++port) {
    const std::vector<TypeSet>& columns = op_.inputs[port].columns;
    if (columns.empty()) continue;
    const std::vector<ValueType> types = UsableTypes(columns[column]);
    if (types.empty()) continue;
    for (Operand& operand : target.inputs[port]) {
      operand.form = types[choice % types.size()].form;
      operand.dtype = types[choice % types.size()].dtype;
    }
  }
}

void Generator::RedrawType(int port, OpCase& target) {
  if (!op_.inputs[port].columns.empty()) return RedrawColumn(target);
  ValueType type = random_.Pick(types_[port]);
  // Most kernels cover these, and a port may take thirty others.
  const DataType usual = random_.Pick({DT_FLOAT, DT_INT64});
  if (random_.OneIn(2) && op_.inputs[port].types.Contains(usual)) {
    type = {usual, {}};
  }
  const int variable = op_.inputs[port].variable;
  for (int other = 0; other < static_cast<int>(types_.size()); ++other) {
    if (other != port &&
        (variable < 0 || op_.inputs[other].variable != variable)) {
      continue;
    }
    for (Operand& operand : target.inputs[other]) {
      operand.form = type.form;
      operand.dtype = type.dtype;
    }
  }
}

void Generator::RedrawCount(int port, OpCase& target) {
  const Op::Port& spec = op_.inputs[port];
  size_t count = spec.arity == Arity::kOptional ? random_.Below(2) : 1;
  if (spec.arity == Arity::kDynamic) {
    count = std::max(spec.min_count, random_.Pick({0, 1, 1, 2, 2, 3, 4}));
  }
  std::vector<Operand>& operands = target.inputs[port];
  if (count <= operands.size()) return operands.resize(count);
  while (operands.size() < count) {
    Operand operand = operands.empty() ? Operand() : operands.back();
    if (operands.empty() || random_.OneIn(3)) {
      const Sizes dims = DrawDims(target);
      operand.Resize(IsSmall(dims) ? dims : Sizes());
    }
    operands.push_back(std::move(operand));
  }
  RedrawType(port, target);
  for (Operand& operand : operands) Fill(operand, target);
}

void Generator::RedrawOutputs(OpCase& target) {
  for (size_t port = 0; port < op_.outputs.size(); ++port) {
    const Op::Port& spec = op_.outputs[port];
    int& count = target.output_counts[port];
    if (spec.arity == Arity::kDynamic) {
      count = std::max(spec.min_count, random_.Pick({1, 1, 2, 2, 3, 4}));
    } else if (spec.arity == Arity::kOptional) {
      count = random_.Below(2);
    }
  }
}

OpCase Generator::Fresh() {
  common_size_ = random_.Between(1, 4);
  OpCase made(op_);
  for (size_t port = 0; port < op_.inputs.size(); ++port) {
    RedrawCount(static_cast<int>(port), made);
  }
  RedrawOutputs(made);
  // With many attributes, some of them would nearly always be at fault.
  const int rarity = random_.Pick({1, 2, 4, 16});
  for (const Op::Attr& attr : op_.attrs) {
    if (attr.required || random_.OneIn(rarity)) RedrawAttr(attr, made);
  }
  if (equation_ && !random_.OneIn(8)) {
    SampleEquation(
        *equation_, random_, [&] { return DrawSize(); },
        [&](Operand& operand) { Fill(operand, made); }, made);
  }
  return made;
}

void Generator::MutateDims(Operand& operand, OpCase& target) {
  Sizes dims = operand.dims;
  const int change = dims.empty() ? random_.Below(2) : random_.Below(6);
  if (change == 0) {
    dims = DrawDims(target);
  } else if (change == 1) {
    dims.insert(dims.begin() + random_.Below(dims.size() + 1), DrawSize());
  } else if (change == 2) {
    dims.erase(dims.begin() + random_.Below(dims.size()));
  } else if (change == 3) {
    dims[random_.Below(dims.size())] *= random_.Between(2, 4);
  } else {
    const int64_t size = DrawSize();
    dims[random_.Below(dims.size())] = size;
  }
  Reshape(operand, dims, target);
}

// Changes a size wherever it occurs, so that dims that agreed still do.
void Generator::MutateSize(int64_t size, OpCase& target) {
  const int64_t other = DrawSize();
  for (Operand* operand : target.Operands()) {
    Sizes dims = operand->dims;
    std::replace(dims.begin(), dims.end(), size, other);
    if (dims != operand->dims) Reshape(*operand, dims, target);
  }
}

void Generator::MutateElement(Operand& operand) {
  if (operand.values.empty()) return;
  double& value = operand.values[random_.Below(operand.values.size())];
  if (!random_.OneIn(4)) {
    value = static_cast<double>(DrawInteger());
  } else if (IsFloating(operand.dtype)) {
    value = random_.Pick({std::nan(""), kInfinity, -kInfinity, -0.0, 1000.0});
  } else {
    value = random_.Pick({kInfinity, -kInfinity, 100.0, -100.0});
  }
}

void Generator::Mutate(OpCase& target) {
  const std::vector<Operand*> operands = target.Operands();
  const int change = random_.Below(16);
  if (change < 4 && !op_.attrs.empty()) {
    return RedrawAttr(random_.Pick(op_.attrs), target);
  }
  if (change == 4 || op_.inputs.empty()) return RedrawOutputs(target);
  if (change == 5 || operands.empty()) {
    return RedrawCount(random_.Below(op_.inputs.size()), target);
  }
  if (change < 8) return RedrawType(random_.Below(op_.inputs.size()), target);
  Operand& operand = *random_.Pick(operands);
  if (change == 8) return Fill(operand, target);
  if (change < 11) return MutateElement(operand);
  if (change < 13 && operand.rank() > 0) {
    return MutateSize(operand.dims[random_.Below(operand.rank())], target);
  }
  MutateDims(operand, target);
}

bool Generator::Violate(OpCase& target) {
  if (!op_.attrs.empty() && random_.OneIn(2)) {
    const Op::Attr& attr = random_.Pick(op_.attrs);
    if (attr.required) {
      target.SetAttr(attr.name, {});
    } else if (attr.kind != AttrKind::kString || !attr.allowed.empty()) {
      target.SetAttr(attr.name, AttrValue::OfString("no such value"));
    } else {
      target.SetAttr(attr.name, AttrValue::OfInt(0));
    }
    return true;
  }
  if (op_.inputs.empty()) return false;
  const int port = random_.Below(op_.inputs.size());
  const Op::Port& spec = op_.inputs[port];
  std::vector<Operand>& operands = target.inputs[port];
  if (operands.empty() || random_.OneIn(2)) {
    operands.clear();
    return spec.arity == Arity::kSingle || spec.min_count > 0;
  }
  operands[0].dtype = random_.Pick({DT_FLOAT, DT_INT8, DT_BOOL, DT_STRING});
  return !spec.types.Contains(operands[0].form, operands[0].dtype);
}

}  // namespace opforge::opcheck
