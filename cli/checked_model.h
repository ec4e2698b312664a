#ifndef OPFORGE_CLI_CHECKED_MODEL_H_
#define OPFORGE_CLI_CHECKED_MODEL_H_

#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "cli/command.h"
#include "cli/output.h"
#include "graph/base/diagnostic.h"
#include "parser/model_file.h"
#include "shape_infer/shape_inference.h"

namespace opforge::cli {

// MODEL [--dim NAME=N]...
struct ModelArguments {
  void Declare(Arguments& arguments);

  std::string path;
  std::vector<std::string> dims;
};

// From the values of --dim.
absl::StatusOr<StoredModel::BoundDims> ParseDimArguments(
    const std::vector<std::string>& arguments);
// A name that no input has is a usage error.
absl::Status CheckDimNames(const Graph& graph,
                           const StoredModel::BoundDims& dims);

// A model, read in place and with its shapes inferred.
struct CheckedModel {
  // Every failure becomes a diagnostic.
  static CheckedModel Load(const ModelArguments& arguments);

  ExitStatus status = ExitStatus::kFine;
  // Empty if it did not load.
  std::optional<StoredModel> model;
  StoredModel::BoundDims dims;
  // With the parser's diagnostics first.
  InferenceReport report;
};

// One line each, which starts with `path`, and then one for each note.
void PrintDiagnostics(std::FILE* stream, const std::string& path,
                      absl::Span<const Diagnostic> diagnostics);

// With the keys "model", "valid" and "diagnostics".
Json ReportToJson(const std::string& path, const CheckedModel& checked);

}  // namespace opforge::cli

#endif  // OPFORGE_CLI_CHECKED_MODEL_H_
