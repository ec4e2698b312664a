#ifndef OPFORGE_GE_BUILDER_POOL_H_
#define OPFORGE_GE_BUILDER_POOL_H_

#include <memory>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "graph/base/source_location.h"

namespace ge {

class Pool;

// The state behind an Operator or a Graph. States point at each other freely,
// cycles included, because those that do are owned together by one Pool, which
// every handle to any of them keeps alive.
class Pooled {
 public:
  virtual ~Pooled() = default;

  // Call it before pointing at `other`.
  void ShareOwnerWith(Pooled& other);

  // Keeps the first error, for when the graph is built.
  void Fail(opforge::SourceLocation where, const absl::Status& status);
  const absl::Status& error() const { return error_; }

 protected:
  // Each gives a handle. The first starts a pool.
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
