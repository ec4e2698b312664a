#include "ge/builder/operator_state.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "ge/tensors/convert.h"
#include "graph/status.h"

namespace ge {

using opforge::Arity;
using opforge::Invalid;

void Ports::Declare(const std::vector<opforge::PortSpec>& specs) {
  specs_ = specs;
  slots_.resize(specs.size());
  for (size_t port = 0; port < size(); ++port) {
    if (specs[port].arity != Arity::kDynamic) slots_[port].resize(1);
  }
}

std::vector<Position> Ports::All() const {
  std::vector<Position> all;
  for (size_t port = 0; port < size(); ++port) {
    for (size_t i = 0; i < slots_[port].size(); ++i) all.push_back({port, i});
  }
  return all;
}

std::vector<Position> Ports::Main() const {
  std::vector<Position> main = All();
  std::erase_if(main, [this](Position at) {
    return specs_[at.port].arity == Arity::kOptional;
  });
  return main.empty() ? All() : main;
}

int Ports::IndexOf(Position at) const {
  size_t index = at.instance;
  for (size_t port = 0; port < at.port; ++port) index += slots_[port].size();
  return static_cast<int>(index);
}

std::string Ports::NameAt(Position at) const {
  const opforge::PortSpec& port = specs_[at.port];
  return port.arity == Arity::kDynamic ? absl::StrCat(port.name, at.instance)
                                       : port.name;
}

absl::Status Ports::NoSuch(absl::string_view what) const {
  std::vector<std::string> names;
  for (size_t port = 0; port < size(); ++port) {
    names.push_back(specs_[port].name);
    if (specs_[port].arity == Arity::kDynamic) {
      absl::StrAppend(&names.back(), " (", slots_[port].size(), " created)");
    }
  }
  return Invalid(what, "; its ", noun_, "s are: ",
                 names.empty() ? "none" : absl::StrJoin(names, ", "));
}

absl::StatusOr<size_t> Ports::FindPort(absl::string_view name) const {
  for (size_t port = 0; port < size(); ++port) {
    if (specs_[port].name == name) return port;
  }
  return NoSuch(absl::StrCat("it has no ", noun_, " '", name, "'"));
}

absl::StatusOr<Position> Ports::Find(absl::string_view port,
                                     size_t instance) const {
  OPFORGE_ASSIGN_OR_RETURN(const size_t index, FindPort(port));
  if (instance < slots_[index].size()) return Position{index, instance};
  return NoSuch(
      absl::StrCat(noun_, " '", port, "' has no instance ", instance));
}

absl::StatusOr<Position> Ports::FindOnly() const {
  const std::vector<Position> main = Main();
  if (main.size() == 1) return main[0];
  return NoSuch(absl::StrCat("it has ", main.size(), " ", noun_,
                             "s, and none was chosen"));
}

absl::StatusOr<Position> Ports::Find(const PortArg& port) const {
  if (port.by_index) {
    size_t rest = port.index;
    for (size_t i = 0; i < size(); rest -= slots_[i++].size()) {
      if (rest < slots_[i].size()) return Position{i, rest};
    }
    return NoSuch(absl::StrCat("it has no ", noun_, " ",
                               static_cast<int64_t>(port.index)));
  }
  if (port.text.empty()) return FindOnly();
  for (size_t i = 0; i < size(); ++i) {
    absl::string_view rest = port.text;
    if (!absl::ConsumePrefix(&rest, specs_[i].name)) continue;
    Position at = {.port = i};
    if (!rest.empty() && !absl::SimpleAtoi(rest, &at.instance)) continue;
    if (at.instance < slots_[i].size() && NameAt(at) == port.text) return at;
  }
  return NoSuch(absl::StrCat("it has no ", noun_, " '", port.text, "'"));
}

absl::Status Ports::Resize(absl::string_view port, uint32_t count) {
  OPFORGE_ASSIGN_OR_RETURN(const size_t index, FindPort(port));
  if (specs_[index].arity != Arity::kDynamic) {
    return Invalid(noun_, " '", port, "' is not dynamic");
  }
  // A port cannot shrink, because other operators may refer to its instances.
  if (count < slots_[index].size() || count > kMaxInstances) {
    return Invalid(noun_, " '", port, "' takes from ", slots_[index].size(),
                   " to ", kMaxInstances, " instances, not ", count);
  }
  slots_[index].resize(count);
  return absl::OkStatus();
}

std::shared_ptr<OperatorState> OperatorState::New(
    absl::string_view name, opforge::SourceLocation where) {
  std::shared_ptr<OperatorState> state = Create<OperatorState>();
  state->name = std::string(name);
  state->where = where;
  return state;
}

void OperatorState::SetOp(const opforge::Op& declared) {
  op = &declared;
  inputs.Declare(declared.spec->inputs);
  outputs.Declare(declared.spec->outputs);
  for (const opforge::SubgraphSpec& subgraph : declared.spec->subgraphs) {
    subgraphs[subgraph.name].resize(subgraph.dynamic ? 0 : 1);
  }
}

std::pair<OperatorState::Positions, OperatorState::Positions>
OperatorState::MatchPorts(const opforge::Node& node) {
  const auto match = [&](Ports& ports, int count, auto range_of) {
    Positions flat(count);
    int port_at_version = 0;
    for (size_t port = 0; port < ports.size(); ++port) {
      if (!ports.spec(port).versions.Contains(node.op().version)) continue;
      const opforge::PortRange range = range_of(port_at_version++);
      if (ports.spec(port).arity == Arity::kDynamic) {
        ports.slots(port).resize(range.count);
      }
      for (int i = 0; i < range.count; ++i) {
        flat[range.begin + i] = {port, static_cast<size_t>(i)};
      }
    }
    return flat;
  };
  return {match(inputs, node.num_inputs(),
                [&](int port) { return node.InputRange(port); }),
          match(outputs, node.num_outputs(),
                [&](int port) { return node.OutputRange(port); })};
}

bool OperatorState::is_data() const {
  return op != nullptr && op->domain == opforge::kGeDomain &&
         op->name == "Data";
}

bool OperatorState::is_const() const {
  return op != nullptr && op->domain == opforge::kGeDomain &&
         (op->name == "Const" || op->name == "Constant");
}

std::string OperatorState::Describe() const {
  const std::string named = name.empty()
                                ? "an unnamed operator"
                                : absl::StrCat("operator '", name, "'");
  return absl::StrCat(named, " (",
                      op == nullptr ? "empty" : op->QualifiedName(), ")");
}

absl::Status OperatorState::InContext(const absl::Status& status) const {
  return status.ok() ? status : opforge::WithContext(Describe(), status);
}

Source OperatorState::Use(Position output, opforge::SourceLocation line) {
  outputs.at(output).is_used = true;
  return {this, output, line};
}

absl::StatusOr<Source> OperatorState::Use(const PortArg& output) {
  const absl::StatusOr<Position> found = outputs.Find(output);
  if (found.ok()) return Use(*found, output.where);
  // If this operator already has an error, that is the more likely cause.
  return error().ok() ? InContext(found.status()) : error();
}

absl::Status OperatorState::Connect(const absl::StatusOr<Position>& input,
                                    OperatorState& source,
                                    const PortArg& output) {
  // These come first, so that a graph which holds `source` finds this operator
  // and its error even if connecting fails.
  ShareOwnerWith(source);
  source.consumers.push_back(this);
  if (!input.ok()) return input.status();
  const absl::StatusOr<Source> used = source.Use(output);
  if (!used.ok()) {
    return opforge::WithContext(
        absl::StrCat("cannot connect input '", inputs.NameAt(*input), "'"),
        used.status());
  }
  inputs.at(*input).source = *used;
  return absl::OkStatus();
}

bool OperatorState::HasInput(Position input) const {
  const Slot& slot = inputs.at(input);
  return slot.source.op != nullptr || slot.desc != nullptr ||
         inputs.spec(input.port).arity != Arity::kOptional;
}

std::optional<TensorDesc> OperatorState::InputDesc(Position input) const {
  const Slot& slot = inputs.at(input);
  if (slot.desc != nullptr) return *slot.desc;
  if (slot.source.op == nullptr) return std::nullopt;
  return slot.source.op->OutputDesc(slot.source.output);
}

std::optional<TensorDesc> OperatorState::OutputDesc(Position output) const {
  const Slot& slot = outputs.at(output);
  const auto value = attrs.find("value");
  if (is_const() && value != attrs.end() &&
      attr("value").AsTensor().has_value()) {
    TensorDesc desc = ToDesc(attr("value").AsTensor().type());
    const Format format = value->second.format;
    SetFormats(slot.desc == nullptr ? format : FormatOf(*slot.desc, format),
               desc);
    return desc;
  }
  if (is_data()) {
    const absl::StatusOr<Position> x = inputs.Find("x", 0);
    if (x.ok() && inputs.at(*x).desc != nullptr) {
      TensorDesc desc = *inputs.at(*x).desc;
      if (FormatOf(desc) == FORMAT_ND && slot.desc != nullptr) {
        SetFormats(FormatOf(*slot.desc), desc);
      }
      return desc;
    }
  }
  if (slot.desc == nullptr) return std::nullopt;
  return *slot.desc;
}

const opforge::Tensor* OperatorState::InputElements(Position input) const {
  const Slot& slot = inputs.at(input);
  if (slot.source.op == nullptr || !slot.source.op->is_const()) {
    return slot.elements;
  }
  const opforge::Tensor& value = slot.source.op->attr("value").AsTensor();
  return value.has_value() ? &value : nullptr;
}

const opforge::AttrValue& OperatorState::attr(
    absl::string_view attr_name) const {
  const auto set = attrs.find(std::string(attr_name));
  if (set != attrs.end()) return set->second.value;
  const opforge::Op::Attr* declared =
      op == nullptr ? nullptr : op->FindAttr(attr_name);
  static const auto* const none = new opforge::AttrValue;
  return declared == nullptr ? *none : declared->default_value;
}

std::shared_ptr<GraphState> GraphState::New(absl::string_view name) {
  std::shared_ptr<GraphState> state = Create<GraphState>();
  state->name = std::string(name);
  return state;
}

void GraphState::Become(GraphState& other) {
  ShareOwnerWith(other);
  static_cast<GraphContents&>(*this) = other;
  ForgetError();
}

OperatorState& GraphState::Hold(const Operator& op,
                                opforge::SourceLocation where) {
  OperatorState& state = OperatorState::Of(op);
  ShareOwnerWith(state);
  if (state.op == nullptr) {
    Fail(where,
         state.error().ok() ? Invalid("the operator is empty") : state.error());
  }
  return state;
}

}  // namespace ge
