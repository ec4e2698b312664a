// Turns an OpDef into a spec, and registers it.

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "ge/op_def/cpu_types.h"
#include "graph/registry.h"
#include "graph/status.h"
#include "register/op_def_registry.h"

namespace ops {

class OpDefReader {
 public:
  explicit OpDefReader(const OpDef& def) : def_(def) {
    AddPorts(&OpPortDefs::inputs_);
    num_inputs_ = ports_.size();
    AddPorts(&OpPortDefs::outputs_);
  }

  void Register(const opforge::OpDomain& domain,
                opforge::SourceLocation where) const {
    const absl::StatusOr<opforge::OpSpec> spec = ToSpec(domain.name);
    if (spec.ok() && IsForCpu()) RecordCpuTypes(*spec);
    opforge::Registry::Of(domain.layer)
        .DeclareForDevice(domain.name, def_.type_,
                          IsForCpu() ? "AICPU" : "AICore", spec, where);

    gert::OpImplRegister functions(domain, def_.type_.c_str());
    functions.InferShape(def_.shapes_).InferDataType(def_.types_);
    for (size_t i = num_inputs_; i < ports_.size(); ++i) {
      if (!ports_[i].is_sized_by_kernel_) continue;
      functions.OutputShapeDependOnCompute(
          {static_cast<int32_t>(i - num_inputs_)});
    }
    const gert::OpImplRegistrar registrar(functions);
  }

 private:
  using TypeSet = opforge::TypeSet;
  // The inputs, and then the outputs.
  using Ports = std::vector<OpParamDef>;
  // The types of each of those.
  using Column = std::vector<TypeSet>;

  // Such a declaration has no columns: each DataType lists what one port takes.
  bool IsForCpu() const { return def_.cpu_ && def_.core_.configs_.empty(); }

  // A chip may have ports that the op itself does not name. They come last.
  void AddPorts(std::list<OpParamDef> OpPortDefs::*side) {
    const std::list<OpParamDef>& own = def_.*side;
    const auto first = std::ssize(ports_);
    ports_.insert(ports_.end(), own.begin(), own.end());
    for (const auto& [name, chip] : def_.core_.configs_) {
      for (const OpParamDef& port : chip.*side) {
        const auto is_same = [&](const OpParamDef& other) {
          return other.name_ == port.name_;
        };
        if (std::any_of(ports_.begin() + first, ports_.end(), is_same))
          continue;
        OpParamDef& added = ports_.emplace_back(port);
        // The other chips have other columns, and do without it.
        added.is_by_column_ = false;
        if (!own.empty() && added.option_ == REQUIRED) added.option_ = OPTIONAL;
      }
    }
  }

  absl::StatusOr<size_t> FindInput(const std::string& name) const {
    for (size_t i = 0; i < num_inputs_; ++i) {
      if (ports_[i].name_ == name) return i;
    }
    return opforge::Invalid("a port follows '", name,
                            "', but no input has that name");
  }

  Ports PortsOn(const OpAICoreConfig& chip) const {
    Ports ports = ports_;
    for (size_t i = 0; i < ports.size(); ++i) {
      for (const OpParamDef& own :
           i < num_inputs_ ? chip.inputs_ : chip.outputs_) {
        const bool has_types = !own.types_.empty() || !own.type_source_.empty();
        if (own.name_ == ports[i].name_ && has_types) ports[i] = own;
      }
    }
    return ports;
  }

  bool HasColumns(const OpParamDef& port) const {
    return port.is_by_column_ && port.type_source_.empty() && !IsForCpu();
  }

  absl::StatusOr<size_t> CountColumns(const Ports& ports) const {
    const OpParamDef* first = nullptr;
    for (const OpParamDef& port : ports) {
      if (!HasColumns(port)) continue;
      if (first == nullptr) first = &port;
      if (port.types_.empty() || port.types_.size() != first->types_.size()) {
        return opforge::Invalid("the DataType of '", port.name_, "' lists ",
                                port.types_.size(), " types, and that of '",
                                first->name_, "' lists ", first->types_.size(),
                                "; they must list equally many, and some");
      }
    }
    return first == nullptr ? 1 : first->types_.size();
  }

  // A port that names no real type, as with DT_UNDEFINED, takes any.
  TypeSet TypesIn(const OpParamDef& port, size_t column) const {
    absl::Span<const ge::DataType> listed = port.types_;
    if (HasColumns(port)) listed = listed.subspan(column, 1);
    TypeSet types;
    for (const ge::DataType type : listed) {
      if (DataTypeName(type) == DataTypeName(ge::DT_UNDEFINED)) continue;
      types.Add(opforge::Form::kTensor, type);
    }
    return types == TypeSet() ? TypeSet::Any() : types;
  }

  // Splits each column in which `source` has several types, so that `follower`
  // has the very same one.
  static std::vector<Column> Tie(const std::vector<Column>& columns,
                                 size_t source, size_t follower) {
    std::vector<Column> tied;
    for (const Column& column : columns) {
      for (const opforge::ValueType& type : column[source].Members()) {
        if (!type.is_tensor()) continue;
        Column& split = tied.emplace_back(column);
        split[source] = split[follower] = {type.dtype};
      }
    }
    return tied;
  }

  absl::StatusOr<std::vector<Column>> ColumnsOf(const Ports& ports) const {
    OPFORGE_ASSIGN_OR_RETURN(const size_t count, CountColumns(ports));
    std::vector<Column> columns(count);
    for (size_t i = 0; i < count; ++i) {
      for (const OpParamDef& port : ports) {
        columns[i].push_back(TypesIn(port, i));
      }
    }
    for (size_t i = 0; i < ports.size(); ++i) {
      // A source may follow another in turn.
      size_t source = i;
      for (size_t hops = 0; !ports[source].type_source_.empty(); ++hops) {
        if (hops == ports.size()) {
          return opforge::Invalid("what '", ports[i].name_,
                                  "' follows goes round in a circle");
        }
        OPFORGE_ASSIGN_OR_RETURN(source, FindInput(ports[source].type_source_));
      }
      if (source != i) columns = Tie(columns, source, i);
    }
    return columns;
  }

  // Columns that differ only in their formats or their chip count once.
  absl::StatusOr<std::vector<Column>> ColumnsOfAllChips() const {
    std::vector<Ports> chips;
    for (const auto& [name, config] : def_.core_.configs_) {
      chips.push_back(PortsOn(config));
    }
    if (chips.empty()) chips.push_back(ports_);
    std::vector<Column> all;
    for (const Ports& ports : chips) {
      OPFORGE_ASSIGN_OR_RETURN(const std::vector<Column> columns,
                               ColumnsOf(ports));
      for (const Column& column : columns) {
        if (std::count(all.begin(), all.end(), column) == 0) {
          all.push_back(column);
        }
      }
    }
    return all;
  }

  // In a graph a node has all its outputs, and a VIRTUAL input is one that only
  // the accelerator's host code supplies.
  opforge::Arity ArityOf(size_t port) const {
    const Option option = ports_[port].option_;
    if (option == DYNAMIC) return opforge::Arity::kDynamic;
    return option == REQUIRED || port >= num_inputs_
               ? opforge::Arity::kSingle
               : opforge::Arity::kOptional;
  }

  // Empty unless every output follows the shape of one input.
  absl::StatusOr<std::string> EquationOfFollowers() const {
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    for (size_t i = num_inputs_; i < ports_.size(); ++i) {
      const std::string& name = ports_[i].shape_source_;
      if (name.empty() || ArityOf(i) != opforge::Arity::kSingle) return "";
      OPFORGE_ASSIGN_OR_RETURN(const size_t source, FindInput(name));
      if (ArityOf(source) != opforge::Arity::kSingle) return "";
      const std::string dims = absl::StrCat("[*", name, "_dims]");
      outputs.push_back(ports_[i].name_ + dims);
      if (std::count(inputs.begin(), inputs.end(), name + dims) == 0) {
        inputs.push_back(name + dims);
      }
    }
    if (outputs.empty()) return "";
    return absl::StrCat(absl::StrJoin(inputs, ", "), " -> ",
                        absl::StrJoin(outputs, ", "));
  }

  absl::StatusOr<opforge::OpSpec> ToSpec(const char* domain) const {
    opforge::OpSpecBuilder spec(domain, def_.type_);
    spec.Doc(def_.doc_.c_str());
    OPFORGE_ASSIGN_OR_RETURN(const std::vector<Column> columns,
                             ColumnsOfAllChips());
    for (size_t i = 0; i < ports_.size(); ++i) {
      std::vector<TypeSet> types;
      types.reserve(columns.size());
      for (const Column& column : columns) types.push_back(column[i]);
      const auto add = i < num_inputs_ ? &opforge::OpSpecBuilder::Input
                                       : &opforge::OpSpecBuilder::Output;
      (spec.*add)(ports_[i].name_.c_str(), SpellColumns(types).c_str(),
                  ArityOf(i));
    }
    for (const OpAttrDef& attr : def_.attrs_) {
      if (!attr.value_.has_value()) {
        return opforge::Invalid("attribute '", attr.name_, "' has no kind");
      }
      if (attr.is_required_) {
        spec.RequiredAttr(attr.name_.c_str(), attr.value_.kind());
      } else {
        spec.Attr(attr.name_.c_str(), attr.value_);
      }
    }
    OPFORGE_ASSIGN_OR_RETURN(const std::string equation, EquationOfFollowers());
    if (!equation.empty()) spec.Equation(equation.c_str());
    return spec.Build();
  }

  const OpDef& def_;
  Ports ports_;
  size_t num_inputs_ = 0;
};

OpDefRegistrar::OpDefRegistrar(const opforge::OpDomain& domain,
                               const OpDef& def,
                               opforge::SourceLocation where) {
  OpDefReader(def).Register(domain, where);
}

}  // namespace ops
