#ifndef OPFORGE_PARSER_SPEC_FILE_H_
#define OPFORGE_PARSER_SPEC_FILE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/op_spec.h"
#include "graph/registry.h"

// Op specs in opforge's stored format. Rules and kernels are code, and stay
// behind; shape equations are part of a spec.

#pragma GCC visibility push(default)

namespace opforge {

// As text if FormatOfPath says so. The file is written whole or not at all.
absl::Status SaveSpecs(absl::Span<const OpSpec* const> specs,
                       const std::string& path);
// The highest declaration of every op.
absl::Status SaveSpecs(const Registry& registry, const std::string& path);

// Those of a file of specs, or those that a model carries.
absl::StatusOr<std::vector<OpSpec>> LoadSpecs(const std::string& path);
// Declares them all in `registry`, or none if the file is at fault.
absl::Status LoadSpecs(const std::string& path, Registry& registry);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_PARSER_SPEC_FILE_H_
