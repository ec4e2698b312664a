#ifndef OPFORGE_PARSER_SPEC_FILE_H_
#define OPFORGE_PARSER_SPEC_FILE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/op_spec.h"
#include "graph/registry.h"

// Reads and writes op specs in opforge's stored format. Shape equations are
// part of a spec. C++ rules and kernels are code, and are not stored.

#pragma GCC visibility push(default)

namespace opforge {

// Writes text if FormatOfPath says so, and otherwise the binary form. The file
// is written whole or not at all.
absl::Status SaveSpecs(absl::Span<const OpSpec* const> specs,
                       const std::string& path);
// Saves every op's declaration from the highest layer that has one.
absl::Status SaveSpecs(const Registry& registry, const std::string& path);

// Reads a file of specs, or the specs that a stored model carries.
absl::StatusOr<std::vector<OpSpec>> LoadSpecs(const std::string& path);
// Declares all of those in `registry`. If anything is wrong with the file, it
// declares none.
absl::Status LoadSpecs(const std::string& path, Registry& registry);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_PARSER_SPEC_FILE_H_
