#ifndef OPFORGE_RUNTIME_WORKER_POOL_H_
#define OPFORGE_RUNTIME_WORKER_POOL_H_

#include <memory>

#include "absl/status/status.h"
#include "graph/base/thread_pool.h"

#pragma GCC visibility push(default)

namespace opforge {

// The default pool, on oneTBB. `threads` counts the caller, and 0 means one for
// each core that the process may use. Work is split `threads` ways, but no more
// threads run than there are cores. They start with the first job, and sleep
// when there is none. In the forked child of a process that has started them,
// every job runs on its caller.
std::shared_ptr<ThreadPool> MakeWorkerPool(int threads = 0);

// Fails on a count that is negative or above 1024.
absl::Status CheckThreadCount(int threads);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_RUNTIME_WORKER_POOL_H_
