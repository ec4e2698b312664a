#include "graph/base/mistake.h"

#include <stdexcept>
#include <utility>

#include "absl/cleanup/cleanup.h"

namespace opforge {
namespace {

struct Mistake : std::logic_error {
  using std::logic_error::logic_error;
};

thread_local bool is_catching_mistakes = false;

}  // namespace

absl::Status CatchMistakes(absl::FunctionRef<absl::Status()> work) {
  bool& is_catching = is_catching_mistakes;
  const absl::Cleanup restore = [&, before = std::exchange(is_catching, true)] {
    is_catching = before;
  };
  try {
    return work();
  } catch (const Mistake& mistake) {
    return absl::InternalError(mistake.what());
  }
}

void ReportMistake(const std::string& message) {
  if (is_catching_mistakes) throw Mistake(message);
}

}  // namespace opforge
