#ifndef OPFORGE_CLI_CHECKED_MODEL_H_
#define OPFORGE_CLI_CHECKED_MODEL_H_

#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "cli/choices.h"
#include "cli/command.h"
#include "cli/output.h"
#include "graph/base/diagnostic.h"
#include "parser/model_file.h"
#include "shape_infer/shape_inference.h"

namespace opforge::cli {

// MODEL, and the choices about its inputs.
struct ModelArguments {
  void Declare(Arguments& arguments);

  std::string path;
  ChoiceArguments choices;
  // See LoadOptions::view_metadata.
  bool needs_metadata = false;
};

// The arguments of the subcommands that give a verdict.
struct CheckArguments : ModelArguments {
  void Declare(Arguments& arguments);

  bool strict = false;
};

// A model, read in place and with its shapes inferred.
struct CheckedModel {
  // Every failure becomes a diagnostic. The choices come from `arguments`.
  static CheckedModel Load(const CheckArguments& arguments,
                           InferenceOptions options = {});

  ExitStatus status = ExitStatus::kFine;
  // Empty if it did not load.
  std::optional<StoredModel> model;
  Choices choices;
  // The parser's diagnostics come first in it.
  InferenceReport report;
};

// Prints a line for each diagnostic, which starts with `path`, and then a line
// for each of its notes.
void PrintDiagnostics(std::FILE* stream, const std::string& path,
                      absl::Span<const Diagnostic> diagnostics);

// The constraints of the model, or none if it did not load.
std::vector<std::string> ConstraintTexts(const CheckedModel& checked);

// Gives an object with the keys "model", "ok", "unchecked", "diagnostics" and
// "constraints".
Json ReportToJson(const std::string& path, const CheckedModel& checked);

}  // namespace opforge::cli

#endif  // OPFORGE_CLI_CHECKED_MODEL_H_
