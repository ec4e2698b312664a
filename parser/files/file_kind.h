#ifndef OPFORGE_PARSER_FILES_FILE_KIND_H_
#define OPFORGE_PARSER_FILES_FILE_KIND_H_

#include "absl/strings/string_view.h"

namespace opforge {

// What a file that failed to parse is instead, as in "it is empty", going by
// its contents. Empty if they say nothing.
absl::string_view ExplainWrongKind(absl::string_view bytes);

bool IsGitLfsPointer(absl::string_view bytes);

}  // namespace opforge

#endif  // OPFORGE_PARSER_FILES_FILE_KIND_H_
