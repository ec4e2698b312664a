#ifndef OPFORGE_GE_BUILDER_POOL_H_
#define OPFORGE_GE_BUILDER_POOL_H_

#include <memory>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "graph/base/source_location.h"

namespace ge {

class Pool;

// The base of the state behind an Operator or a Graph.
//
// States point at each other with plain pointers, even in cycles. That is safe
// because states that point at each other are owned by the same Pool, and a
// handle to any one of them keeps the whole pool alive.
class Pooled {
 public:
  virtual ~Pooled() = default;

  // Merges the two pools. Call it before storing a pointer to `other`.
  void ShareOwnerWith(Pooled& other);

  // Keeps the first error, so that building the graph can report it.
  void Fail(opforge::SourceLocation where, const absl::Status& status);
  const absl::Status& error() const { return error_; }

 protected:
  void ForgetError() { error_ = absl::OkStatus(); }

  // Create() makes a state in a new pool, and Share() gives another handle to
  // an existing state. Either pointer keeps the pool alive.
  template <typename State>
  static std::shared_ptr<State> Create() {
    auto owned = std::make_unique<State>();
    State* state = owned.get();
    return {NewPool(std::move(owned)), state};
  }
  template <typename State>
  static std::shared_ptr<State> Share(State* state) {
    return {state->owner(), state};
  }

 private:
  static std::shared_ptr<void> NewPool(std::unique_ptr<Pooled> member);
  std::shared_ptr<void> owner() const;

  Pool* pool_ = nullptr;
  absl::Status error_;
};

// The same status, with the file and line before its message.
absl::Status AtLine(opforge::SourceLocation where, const absl::Status& status);

}  // namespace ge

#endif  // OPFORGE_GE_BUILDER_POOL_H_
