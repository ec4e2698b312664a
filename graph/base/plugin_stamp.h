#ifndef OPFORGE_GRAPH_BASE_PLUGIN_STAMP_H_
#define OPFORGE_GRAPH_BASE_PLUGIN_STAMP_H_

// A shared library that includes the registration macros is stamped with the
// version that it was compiled for. The stamp is an ELF note, so LoadPlugin can
// read it without running any of the library's code.

#include "graph/base/require_cxx20.h"

// The major and minor version. A plugin works with every release that has it.
#define OPFORGE_ABI_VERSION "0.1"

// Emits an ELF note whose owner is "opforge" and whose content is the version.
#define OPFORGE_STAMP(type)                        \
  __asm__(                                         \
      ".pushsection .note.opforge, \"a\", %note\n" \
      ".balign 4\n"                                \
      ".long 8, 2f - 1f, " #type                   \
      "\n"                                         \
      ".asciz \"opforge\"\n"                       \
      "1: .ascii \"" OPFORGE_ABI_VERSION           \
      "\"\n"                                       \
      "2: .balign 4\n"                             \
      ".popsection")

// Type 1 marks a plugin, and type 2 opforge's own code.
#if defined(__PIC__) && !defined(__PIE__) && !defined(OPFORGE_BUILDING_LIBRARY)
OPFORGE_STAMP(1);
#endif

#endif  // OPFORGE_GRAPH_BASE_PLUGIN_STAMP_H_
