#ifndef OPFORGE_TESTING_OPCHECK_SHRINK_H_
#define OPFORGE_TESTING_OPCHECK_SHRINK_H_

#include "absl/functional/function_ref.h"
#include "testing/opcheck/op_case.h"

namespace opforge::opcheck {

// Makes `failing` smaller and plainer, a step at a time, while it still fails.
OpCase Shrink(OpCase failing, absl::FunctionRef<bool(const OpCase&)> fails);

}  // namespace opforge::opcheck

#endif  // OPFORGE_TESTING_OPCHECK_SHRINK_H_
