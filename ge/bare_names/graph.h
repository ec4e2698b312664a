#ifndef OPFORGE_GE_BARE_NAMES_GRAPH_H_
#define OPFORGE_GE_BARE_NAMES_GRAPH_H_

#include "graph/graph.h"

#endif  // OPFORGE_GE_BARE_NAMES_GRAPH_H_
