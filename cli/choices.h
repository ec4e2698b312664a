#ifndef OPFORGE_CLI_CHOICES_H_
#define OPFORGE_CLI_CHOICES_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/command.h"
#include "parser/model_file.h"
#include "passes/input_choices.h"

namespace opforge::cli {

// What the flags of ChoiceArguments say.
struct Choices {
  // Adds `files` to the graph's own, so that no output replaces them.
  void NoteSources(Graph& graph) const;

  DimSizes dims;
  InputChoices inputs;
  std::vector<SourceFile> files;
};

// The flags by which a user chooses the sizes of a model's inputs.
struct ChoiceArguments {
  void Declare(Arguments& arguments);
  absl::StatusOr<Choices> Parse() const;

  std::vector<std::string> dims;
  std::vector<std::string> shapes;
  std::vector<std::string> values;
  std::vector<std::string> constraints;
  InputClaims claims;
};

// Loads a model to edit or to run, and applies all choices but the dims, whose
// names it checks. It prints the warnings, and the nodes that stop a shape.
absl::StatusOr<std::unique_ptr<Graph>> LoadWithChoices(
    const std::string& path, const Choices& choices, LoadOptions options = {});

}  // namespace opforge::cli

#endif  // OPFORGE_CLI_CHOICES_H_
