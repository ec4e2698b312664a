#include "graph/evaluation/type_columns.h"

#include <numeric>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_join.h"
#include "graph/status.h"

namespace opforge {
namespace {

// The columns that have every type that was shown so far.
class OpenColumns {
 public:
  explicit OpenColumns(const Op& op) : open_(op.num_columns) {
    std::iota(open_.begin(), open_.end(), 0);
  }

  absl::Status Keep(const char* noun, const Op::Port& port,
                    const ValueType& type) {
    if (port.columns.empty()) return absl::OkStatus();
    const TypeSet allowed = TypesOf(port);
    if (!allowed.Contains(type.form, type.dtype)) {
      return Invalid(noun, " ", port.name, " is ",
                     TypeName(type.form, type.dtype), ", but ", Beside(),
                     "must be one of: ", allowed.ToString());
    }
    const auto lacks = [&](int column) {
      return !port.columns[column].Contains(type.form, type.dtype);
    };
    if (std::erase_if(open_, lacks) > 0) reasons_.emplace_back(&port, &type);
    return absl::OkStatus();
  }

  TypeSet TypesOf(const Op::Port& port, bool lone_types_only = false) const {
    TypeSet all;
    for (const int column : open_) {
      const TypeSet& types = port.columns[column];
      if (!lone_types_only || types.OnlyMember()) all = all | types;
    }
    return all;
  }

 private:
  using Reason = std::pair<const Op::Port*, const ValueType*>;

  std::string Beside() const {
    if (reasons_.empty()) return "";
    const auto describe = [](std::string* out, const Reason& reason) {
      const auto& [port, type] = reason;
      absl::StrAppend(out, port->name, " is ",
                      TypeName(type->form, type->dtype));
    };
    return absl::StrCat("where ", absl::StrJoin(reasons_, " and ", describe),
                        " it ");
  }

  std::vector<int> open_;
  // The types that ruled columns out.
  std::vector<Reason> reasons_;
};

absl::Status ApplyColumns(const Node& node,
                          absl::FunctionRef<const ValueType*(int)> input,
                          absl::FunctionRef<ValueType&(int)> output,
                          bool rules_have_run) {
  const Op& op = node.op();
  OpenColumns columns(op);
  bool knows_inputs = true;
  for (int port = 0; port < std::ssize(op.inputs); ++port) {
    const PortRange range = node.InputRange(port);
    for (int i = range.begin; i < range.end(); ++i) {
      const ValueType* type = input(i);
      if (type == nullptr) continue;
      knows_inputs &= type->has_dtype();
      if (!type->has_dtype()) continue;
      OPFORGE_RETURN_IF_ERROR(columns.Keep("input", op.inputs[port], *type));
    }
  }
  std::vector<std::pair<const Op::Port*, ValueType*>> undecided;
  for (int port = 0; port < std::ssize(op.outputs); ++port) {
    const Op::Port& declared = op.outputs[port];
    const PortRange range = node.OutputRange(port);
    for (int i = range.begin; i < range.end(); ++i) {
      if (output(i).has_dtype()) {
        OPFORGE_RETURN_IF_ERROR(columns.Keep("output", declared, output(i)));
      } else if (!declared.columns.empty()) {
        undecided.emplace_back(&declared, &output(i));
      }
    }
  }
  for (const auto& [port, type] : undecided) {
    const TypeSet types =
        columns.TypesOf(*port, rules_have_run && knows_inputs);
    if (const auto only = types.OnlyMember()) {
      std::tie(type->form, type->dtype) = *only;
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status BindColumns(const Node& node,
                         absl::Span<const ValueType* const> inputs,
                         absl::Span<ValueType> outputs) {
  return ApplyColumns(
      node, [&](int i) { return inputs[i]; },
      [&](int i) -> ValueType& { return outputs[i]; },
      /*rules_have_run=*/false);
}

absl::Status SettleColumns(InferContext& context) {
  return ApplyColumns(
      context.node(),
      [&](int i) { return context.has_input(i) ? &context.input(i) : nullptr; },
      [&](int i) -> ValueType& { return context.output(i); },
      /*rules_have_run=*/true);
}

}  // namespace opforge
