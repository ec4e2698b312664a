// A shared library that has nothing to do with opforge, and must not be run.

#include <cstdlib>

[[gnu::constructor]] static void AbortOnLoad() { std::abort(); }
