#include "runtime/plugin.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "graph/base/plugin_stamp.h"
#include "graph/status.h"

OPFORGE_STAMP(2, OPFORGE_ABI_VERSION);

namespace opforge {
namespace {

struct Stamp {
  static constexpr uint32_t kOfOpforge = 2;
  static constexpr uint32_t kOfAbseil = 3;

  uint32_t type;
  std::string version;
};

void AppendStamps(absl::string_view notes, size_t alignment,
                  std::vector<Stamp>& stamps) {
  constexpr absl::string_view kOwner("opforge", sizeof("opforge"));
  const auto aligned = [&](size_t size) {
    return (size + alignment - 1) / alignment * alignment;
  };
  ElfW(Nhdr) note;
  while (notes.size() >= sizeof(note)) {
    std::memcpy(&note, notes.data(), sizeof(note));
    const size_t start = aligned(sizeof(note) + note.n_namesz);
    if (start + note.n_descsz > notes.size()) return;
    if (notes.substr(sizeof(note), note.n_namesz) == kOwner) {
      stamps.push_back(
          {note.n_type, std::string(notes.substr(start, note.n_descsz))});
    }
    notes.remove_prefix(std::min(notes.size(), aligned(start + note.n_descsz)));
  }
}

absl::StatusOr<std::vector<Stamp>> ReadStamps(const std::string& path) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  if (error) return absl::NotFoundError(error.message());
  std::ifstream file(path, std::ios::binary);
  if (!file) return absl::NotFoundError("it cannot be read");
  const auto read = [&](uint64_t offset, void* into, size_t bytes) {
    file.seekg(static_cast<std::streamoff>(offset));
    file.read(static_cast<char*>(into), static_cast<std::streamsize>(bytes));
    return file.good();
  };

  ElfW(Ehdr) header;
  ElfW(Phdr) segment;
  if (!read(0, &header, sizeof(header)) ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_type != ET_DYN || header.e_phentsize != sizeof(segment)) {
    return absl::DataLossError("it is not a shared library for this system");
  }
  std::vector<Stamp> stamps;
  for (size_t i = 0; i < header.e_phnum; ++i) {
    // The loader would crash on a segment that ends past the file.
    if (!read(header.e_phoff + i * sizeof(segment), &segment,
              sizeof(segment)) ||
        segment.p_filesz > size || segment.p_offset > size - segment.p_filesz) {
      return absl::DataLossError("the file is cut off");
    }
    if (segment.p_type != PT_NOTE) continue;
    std::string notes(segment.p_filesz, '\0');
    read(segment.p_offset, notes.data(), notes.size());
    AppendStamps(notes, segment.p_align == 8 ? 8 : 4, stamps);
  }
  return stamps;
}

absl::Status CheckStamps(const std::vector<Stamp>& stamps) {
  if (stamps.empty()) {
    return absl::DataLossError(
        "it is not an opforge plugin: none of its sources includes the "
        "registration macros");
  }
  // Each source file has its own, so a stale object file is caught too.
  for (const Stamp& stamp : stamps) {
    if (stamp.type == Stamp::kOfAbseil) {
      if (stamp.version == OPFORGE_ABSEIL_NAME) continue;
      return absl::DataLossError(absl::StrCat(
          "it was built with the Abseil named '", absl::CEscape(stamp.version),
          "', but this opforge has '" OPFORGE_ABSEIL_NAME
          "'; rebuild it with this opforge's headers"));
    }
    if (stamp.version != OPFORGE_ABI_VERSION) {
      return absl::DataLossError(absl::StrCat(
          "it was built for opforge ", absl::CEscape(stamp.version),
          ", but this is opforge " OPFORGE_ABI_VERSION "; rebuild it"));
    }
    if (stamp.type == Stamp::kOfOpforge) {
      return absl::DataLossError(
          "it holds a copy of opforge itself; a plugin links opforge::plugin");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckAndOpenLibrary(const std::string& path) {
  if (absl::StrContains(path, '\0')) {
    return absl::NotFoundError("the path holds a null character");
  }
  OPFORGE_ASSIGN_OR_RETURN(const std::vector<Stamp> stamps, ReadStamps(path));
  OPFORGE_RETURN_IF_ERROR(CheckStamps(stamps));
  // dlopen would search the system's folders for a name with no slash.
  const std::string file = absl::StrContains(path, '/') ? path : "./" + path;
  // Missing symbols show now, before the library's initializers run.
  if (dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr) {
    return absl::DataLossError(dlerror());
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status LoadPlugin(const std::string& path) {
  absl::Status status = CheckAndOpenLibrary(path);
  if (status.ok()) return status;
  return WithContext(absl::StrCat("cannot load the plugin '", path, "'"),
                     status);
}

}  // namespace opforge
