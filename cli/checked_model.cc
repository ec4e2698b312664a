#include "cli/checked_model.h"

#include <utility>

#include "graph/dims/dim_table.h"
#include "graph/status.h"
#include "nlohmann/json.hpp"

namespace opforge::cli {
namespace {

absl::Status OpenModel(const ModelArguments& arguments, CheckedModel& checked) {
  OPFORGE_ASSIGN_OR_RETURN(checked.choices, arguments.choices.Parse());
  OPFORGE_ASSIGN_OR_RETURN(
      checked.model,
      StoredModel::Open(arguments.path,
                        {.verify = false,
                         .warnings = &checked.report.diagnostics,
                         .view_metadata = arguments.needs_metadata}));
  checked.choices.NoteSources(checked.model->graph());
  return absl::OkStatus();
}

const char* SeverityName(const Diagnostic& diagnostic) {
  return diagnostic.is_error() ? "error" : "warning";
}

}  // namespace

void ModelArguments::Declare(Arguments& arguments) {
  arguments.Positional("MODEL", path, /*required=*/true, "The model's file");
  choices.Declare(arguments);
}

void CheckArguments::Declare(Arguments& arguments) {
  ModelArguments::Declare(arguments);
  arguments.Flag("--strict", strict, "Fail if a node could not be checked");
}

CheckedModel CheckedModel::Load(const CheckArguments& arguments,
                                InferenceOptions options) {
  CheckedModel checked;
  const absl::Status opened = OpenModel(arguments, checked);
  if (!opened.ok()) {
    checked.status = ExitStatusOf(opened);
    checked.report.diagnostics.push_back(
        {.message = std::string(opened.message())});
    return checked;
  }
  options.dims = checked.choices.dims;
  InferenceReport report = InferWithChoices(
      checked.model->graph(), checked.choices.inputs, std::move(options));
  const std::vector<Diagnostic>& warnings = checked.report.diagnostics;
  report.diagnostics.insert(report.diagnostics.begin(), warnings.begin(),
                            warnings.end());
  checked.status = ExitStatusOf(report.status());
  if (report.has_bad_dim_name) {
    checked.status = ExitStatus::kBadUsage;
  } else if (arguments.strict && !report.unchecked_nodes.empty()) {
    checked.status = ExitStatus::kFault;
    report.diagnostics.push_back(
        {.message = absl::StrCat(report.DescribeUnchecked(),
                                 ", which --strict does not allow")});
  }
  checked.report = std::move(report);
  return checked;
}

void PrintDiagnostics(std::FILE* stream, const std::string& path,
                      absl::Span<const Diagnostic> diagnostics) {
  for (Diagnostic diagnostic : diagnostics) {
    const std::vector<std::string> notes = std::exchange(diagnostic.notes, {});
    const Style style = diagnostic.is_error() ? Style::kError : Style::kWarning;
    PrintLine(stream,
              absl::StrCat(Printable(path), ": ",
                           Styled(stream, style,
                                  absl::StrCat(SeverityName(diagnostic), ":")),
                           " ", Printable(diagnostic.ToString())));
    for (const std::string& note : notes) {
      PrintLine(stream, absl::StrCat("  note: ", Printable(note)));
    }
  }
}

std::vector<std::string> ConstraintTexts(const CheckedModel& checked) {
  std::vector<std::string> texts;
  if (!checked.model) return texts;
  for (const Condition& each :
       checked.model->graph().dim_table().constraints()) {
    texts.push_back(each.ToString());
  }
  return texts;
}

Json ReportToJson(const std::string& path, const CheckedModel& checked) {
  Json diagnostics = Json::array();
  for (const Diagnostic& diagnostic : checked.report.diagnostics) {
    const bool has_node = diagnostic.node_id >= 0;
    diagnostics.push_back({{"severity", SeverityName(diagnostic)},
                           {"node", has_node ? Json(diagnostic.node) : Json()},
                           {"op", has_node ? Json(diagnostic.op) : Json()},
                           {"message", diagnostic.message},
                           {"notes", diagnostic.notes}});
  }
  Json unchecked = Json::array();
  for (const Node* node : checked.report.unchecked_nodes) {
    unchecked.push_back(node->name());
  }
  return {{"model", path},
          {"ok", checked.status == ExitStatus::kFine},
          {"unchecked", std::move(unchecked)},
          {"diagnostics", std::move(diagnostics)},
          {"constraints", ConstraintTexts(checked)}};
}

}  // namespace opforge::cli
