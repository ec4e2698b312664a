#ifndef OPFORGE_GRAPH_BASE_REQUIRE_CXX20_H_
#define OPFORGE_GRAPH_BASE_REQUIRE_CXX20_H_

// Every public header includes this one, directly or through another.
//
// After an #error the compiler would go on, and bury the message under hundreds
// of others. A missing file stops it at once, so the message is a file name.
#if __cplusplus < 202002L
#include "opforge needs C++20: compile with -std=c++20 or later"
#endif

#endif  // OPFORGE_GRAPH_BASE_REQUIRE_CXX20_H_
