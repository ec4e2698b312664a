#include "ge/builder/pool.h"

#include "graph/status.h"

namespace ge {

class Pool : public std::enable_shared_from_this<Pool> {
 public:
  std::vector<std::unique_ptr<Pooled>> members;
  // The pool that took over this one's members. Older handles still point here,
  // and keep the members alive through it. The larger pool always takes over,
  // so a chain of successors stays short.
  std::shared_ptr<Pool> successor;
};

void Pooled::ShareOwnerWith(Pooled& other) {
  Pool* from = pool_;
  Pool* to = other.pool_;
  if (from == to) return;
  if (from->members.size() > to->members.size()) std::swap(from, to);
  for (std::unique_ptr<Pooled>& member : std::exchange(from->members, {})) {
    member->pool_ = to;
    to->members.push_back(std::move(member));
  }
  from->successor = to->shared_from_this();
}

void Pooled::Fail(opforge::SourceLocation where, const absl::Status& status) {
  if (error_.ok()) error_ = AtLine(where, status);
}

std::shared_ptr<void> Pooled::NewPool(std::unique_ptr<Pooled> member) {
  auto pool = std::make_shared<Pool>();
  member->pool_ = pool.get();
  pool->members.push_back(std::move(member));
  return pool;
}

std::shared_ptr<void> Pooled::owner() const {
  return pool_->shared_from_this();
}

absl::Status AtLine(opforge::SourceLocation where, const absl::Status& status) {
  return status.ok() ? status : opforge::WithContext(where.ToString(), status);
}

}  // namespace ge
