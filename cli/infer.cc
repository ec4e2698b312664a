#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "cli/checked_model.h"
#include "cli/command.h"
#include "cli/output.h"
#include "graph/dims/dim_table.h"
#include "graph/status.h"
#include "nlohmann/json.hpp"

namespace opforge::cli {
namespace {

// Its inputs, and then what it computes.
std::vector<const Value*> ListedValues(const Graph& graph) {
  std::vector<const Value*> values;
  for (const Value* input : graph.inputs()) {
    const bool is_weight =
        input->is_constant() && graph.lists_constants_as_inputs();
    if (!is_weight || input->is_output()) values.push_back(input);
  }
  for (const auto& value : graph.values()) {
    if (!value->is_input() && (!value->is_constant() || value->is_output())) {
      values.push_back(value.get());
    }
  }
  return values;
}

const char* RoleOf(const Value& value) {
  if (value.is_input()) return "input";
  return value.is_output() ? "output" : "";
}

void PrintShapes(const Graph& graph, const InferenceReport& report,
                 const std::string& indent) {
  const bool shows_bounds = !graph.dim_table().constraints().empty();
  std::vector<std::vector<std::string>> rows;
  for (const Value* value : ListedValues(graph)) {
    rows.push_back({value->name(), value->type().ToString(), RoleOf(*value)});
    if (!shows_bounds) continue;
    const Shape& shape = value->type().shape;
    const bool varies = shape.has_rank() && !shape.is_static();
    rows.back().insert(
        rows.back().end() - 1,
        varies ? "at most " + report.MaxShape(shape).ToString() : "");
  }
  PrintTable(rows, indent);
  for (const auto& node : graph.nodes()) {
    for (const Node::Subgraph& subgraph : node->subgraphs()) {
      PrintLine(stdout, Printable(absl::StrCat(indent, subgraph.name, " of ",
                                               node->Describe(), ":")));
      PrintShapes(*subgraph.graph, report, indent + "  ");
    }
  }
}

Json ShapeToJson(const Shape& shape) {
  if (!shape.has_rank()) return nullptr;
  Json dims = Json::array();
  for (const Dim dim : shape.dims()) {
    Json& item = dims.emplace_back();
    if (dim.is_constant()) item = dim.value();
    if (dim.is_symbolic()) item = dim.ToString();
  }
  return dims;
}

void AddShapes(const Graph& graph, const InferenceReport& report, Json& list) {
  for (const Value* value : ListedValues(graph)) {
    const ValueType& type = value->type();
    const char* role = RoleOf(*value);
    // A braced list would build an array for each field first.
    Json::object_t fields;
    fields.reserve(6);
    fields["name"] = value->name();
    fields["dtype"] =
        type.has_dtype() ? Json(TypeName(type.form, type.dtype)) : Json();
    fields["shape"] = ShapeToJson(type.shape);
    fields["max_shape"] = ShapeToJson(report.MaxShape(type.shape));
    fields["role"] = *role != '\0' ? Json(role) : Json();
    fields["inside"] =
        graph.parent() != nullptr ? Json(graph.parent()->name()) : Json();
    list.emplace_back(std::move(fields));
  }
  for (const auto& node : graph.nodes()) {
    for (const Node::Subgraph& subgraph : node->subgraphs()) {
      AddShapes(*subgraph.graph, report, list);
    }
  }
}

class InferCommand : public Command {
 public:
  void Declare(Arguments& arguments) override {
    model_.Declare(arguments);
    arguments.Option("-o,--output", "OUT", output_,
                     "Write the model with its shapes here");
    arguments.Flag("--json", json_, "Print the shapes as JSON");
  }

  ExitStatus Run() override {
    KeepReportOutOf(output_);
    CheckedModel& checked = KeepUntilExit(CheckedModel::Load(
        model_, {.find_upper_bounds = json_ || output_.empty()}));
    if (json_) {
      Json& json = KeepUntilExit(ReportToJson(model_.path, checked));
      Json& values = json["values"] = Json::array();
      if (checked.status != ExitStatus::kBadUsage && checked.model) {
        AddShapes(checked.model->graph(), checked.report, values);
      }
      PrintJson(json);
    } else if (checked.status == ExitStatus::kBadUsage) {
      Fail(UsageError(checked.report.diagnostics.back().message));
    } else {
      PrintDiagnostics(stderr, model_.path, checked.report.diagnostics);
      if (output_.empty() && checked.model)
        PrintShapes(checked.model->graph(), checked.report, "");
    }
    if (checked.status != ExitStatus::kFine || output_.empty()) {
      return checked.status;
    }
    const absl::Status saved = Save(checked);
    return saved.ok() ? ExitStatus::kFine : Fail(saved);
  }

 private:
  absl::Status Save(const CheckedModel& checked) const {
    if (FormatOfPath(output_).value_or(ModelFormat::kOnnx) ==
        ModelFormat::kOnnx) {
      return checked.model->SaveAnnotated(output_, checked.choices.dims);
    }
    const auto save = [&](Graph& graph, const InferenceReport& report) {
      return SaveAnnotatedGraph(
          graph, output_, checked.choices.dims,
          {.conditions = ToStoredConditions(report.requirements)});
    };
    if (!checked.model->is_onnx()) {
      return save(checked.model->graph(), checked.report);
    }
    // Read in place, an ONNX graph lacks its doc strings and the like.
    OPFORGE_ASSIGN_OR_RETURN(const auto graph, LoadModel(model_.path));
    checked.choices.NoteSources(*graph);
    return save(*graph, InferWithChoices(*graph, checked.choices.inputs,
                                         {.dims = checked.choices.dims}));
  }

  CheckArguments model_;
  std::string output_;
  bool json_ = false;
};

}  // namespace

OPFORGE_COMMAND("infer", InferCommand,
                "Print the shapes, or write the model with them");

}  // namespace opforge::cli
