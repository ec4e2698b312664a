#ifndef OPFORGE_TESTS_FUZZ_ENGINE_MUTATE_MESSAGE_H_
#define OPFORGE_TESTS_FUZZ_ENGINE_MUTATE_MESSAGE_H_

#include <random>
#include <string>

#include "absl/strings/string_view.h"

namespace opforge::fuzz {

// Changes one field, at any depth, of a Protobuf message of any schema, and
// keeps the lengths around it right. Few changes of plain bytes would parse.
// `donor` is another message, to take fields from.
std::string MutateMessage(absl::string_view message, absl::string_view donor,
                          std::mt19937& random);

}  // namespace opforge::fuzz

#endif  // OPFORGE_TESTS_FUZZ_ENGINE_MUTATE_MESSAGE_H_
