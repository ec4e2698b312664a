#ifndef OPFORGE_PYTHON_FORK_DELAY_H_
#define OPFORGE_PYTHON_FORK_DELAY_H_

namespace opforge::python {

// While one of these lives, os.fork() in any other thread waits. Calls that
// take locks or edit a graph without the GIL need it, since the child would get
// those locks held and the edit half done. Make and destroy it with the GIL.
class ForkDelay {
 public:
  // Call it once, when the module is imported.
  static void Install();

  ForkDelay();
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;
  ~ForkDelay();
};

}  // namespace opforge::python

#endif  // OPFORGE_PYTHON_FORK_DELAY_H_
