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
#include "passes/input_dims.h"
#include "shape_infer/shape_inference.h"

namespace opforge::cli {

// The flags that opt in to what a model only claims about its inputs.
void DeclareClaimFlags(Arguments& arguments, InputClaims& claims);

// MODEL [--dim NAME=N]... and the flags above.
struct ModelArguments {
  void Declare(Arguments& arguments);

  std::string path;
  std::vector<std::string> dims;
  InputClaims claims;
  // See LoadOptions::view_metadata.
  bool needs_metadata = false;
};

// The arguments of the subcommands that give a verdict.
struct CheckArguments : ModelArguments {
  void Declare(Arguments& arguments);

  bool strict = false;
};

// Parses the values that were given to --dim.
absl::StatusOr<StoredModel::BoundDims> ParseDimArguments(
    const std::vector<std::string>& arguments);
// A name that no input has is a usage error.
absl::Status CheckDimNames(Graph& graph, const StoredModel::BoundDims& dims);

// A model, read in place and with its shapes inferred.
struct CheckedModel {
  // Every failure becomes a diagnostic. The dims come from `arguments`.
  static CheckedModel Load(const CheckArguments& arguments,
                           InferenceOptions options = {});

  ExitStatus status = ExitStatus::kFine;
  // Empty if it did not load.
  std::optional<StoredModel> model;
  StoredModel::BoundDims dims;
  // The parser's diagnostics come first in it.
  InferenceReport report;
};

// Prints a line for each diagnostic, which starts with `path`, and then a line
// for each of its notes.
void PrintDiagnostics(std::FILE* stream, const std::string& path,
                      absl::Span<const Diagnostic> diagnostics);

// Gives an object with the keys "model", "valid", "unchecked" and
// "diagnostics".
Json ReportToJson(const std::string& path, const CheckedModel& checked);

}  // namespace opforge::cli

#endif  // OPFORGE_CLI_CHECKED_MODEL_H_
