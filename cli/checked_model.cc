#include "cli/checked_model.h"

#include <utility>

#include "absl/strings/numbers.h"
#include "graph/status.h"
#include "nlohmann/json.hpp"

namespace opforge::cli {

absl::StatusOr<StoredModel::BoundDims> ParseDimArguments(
    const std::vector<std::string>& arguments) {
  StoredModel::BoundDims dims;
  for (const std::string& argument : arguments) {
    const size_t equals = argument.rfind('=');
    int64_t size = 0;
    if (equals == std::string::npos ||
        !absl::SimpleAtoi(argument.substr(equals + 1), &size) || size < 0) {
      return UsageError(absl::StrCat(
          "--dim takes NAME=N with a size of 0 or more, not '", argument, "'"));
    }
    const auto entry = dims.emplace(argument.substr(0, equals), size).first;
    if (entry->second != size) {
      return UsageError(
          absl::StrCat("--dim gives '", entry->first, "' two sizes"));
    }
  }
  return dims;
}

absl::Status CheckDimNames(Graph& graph, const StoredModel::BoundDims& dims) {
  const absl::Status status = CheckInputDimNames(graph, dims);
  return status.ok() ? status : UsageError(status.message());
}

namespace {

absl::Status OpenModel(const ModelArguments& arguments, CheckedModel& checked) {
  OPFORGE_ASSIGN_OR_RETURN(checked.dims, ParseDimArguments(arguments.dims));
  OPFORGE_ASSIGN_OR_RETURN(
      checked.model,
      StoredModel::Open(arguments.path,
                        {.verify = false,
                         .warnings = &checked.report.diagnostics,
                         .view_metadata = arguments.needs_metadata}));
  arguments.claims.ApplyTo(checked.model->graph());
  return absl::OkStatus();
}

const char* SeverityName(const Diagnostic& diagnostic) {
  return diagnostic.is_error() ? "error" : "warning";
}

}  // namespace

void DeclareClaimFlags(Arguments& arguments, InputClaims& claims) {
  arguments.Flag("--freeze-defaults", claims.freeze_defaults,
                 "Make each input that has a default a constant");
  arguments.Flag("--trust-axis-formulas", claims.trust_axis_formulas,
                 "Read an input axis labelled like 'past + 1' as a formula");
}

void ModelArguments::Declare(Arguments& arguments) {
  arguments.Positional("MODEL", path, /*required=*/true, "The model's file");
  arguments.Repeated("--dim", "NAME=N", dims, "Give a size to a named dim");
  DeclareClaimFlags(arguments, claims);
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
  options.dims = checked.dims;
  InferenceReport report =
      InferShapes(checked.model->graph(), std::move(options));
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
  return {{"model", path},
          {"valid", checked.status == ExitStatus::kFine},
          {"unchecked", checked.report.unchecked_nodes.size()},
          {"diagnostics", std::move(diagnostics)}};
}

}  // namespace opforge::cli
