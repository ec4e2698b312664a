#ifndef OPFORGE_GRAPH_BASE_PLUGIN_STAMP_H_
#define OPFORGE_GRAPH_BASE_PLUGIN_STAMP_H_

// A shared library that includes the registration macros is stamped with the
// versions that it was compiled for. A stamp is an ELF note, so LoadPlugin can
// read it without running any of the library's code.

#include "absl/base/options.h"
#include "graph/base/require_cxx20.h"

// The major and minor version. A plugin works with every release that has it.
#define OPFORGE_ABI_VERSION "0.2"

// Abseil's inline namespace, which tells one build of it from another.
#define OPFORGE_ABSEIL_NAME OPFORGE_TEXT_OF(ABSL_OPTION_INLINE_NAMESPACE_NAME)
#define OPFORGE_TEXT_OF(macro) OPFORGE_TEXT_OF_TOKEN(macro)
#define OPFORGE_TEXT_OF_TOKEN(token) #token

// Emits an ELF note whose owner is "opforge".
#define OPFORGE_STAMP(type, text)                  \
  __asm__(                                         \
      ".pushsection .note.opforge, \"a\", %note\n" \
      ".balign 4\n"                                \
      ".long 8, 2f - 1f, " #type                   \
      "\n"                                         \
      ".asciz \"opforge\"\n"                       \
      "1: .ascii \"" text                          \
      "\"\n"                                       \
      "2: .balign 4\n"                             \
      ".popsection")

// Type 1 marks a plugin, and type 2 opforge's own code. Type 3 names Abseil.
#if defined(__PIC__) && !defined(__PIE__) && !defined(OPFORGE_BUILDING_LIBRARY)
OPFORGE_STAMP(1, OPFORGE_ABI_VERSION);
OPFORGE_STAMP(3, OPFORGE_ABSEIL_NAME);
#endif

#endif  // OPFORGE_GRAPH_BASE_PLUGIN_STAMP_H_
