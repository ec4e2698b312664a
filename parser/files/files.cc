#include "parser/files/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "graph/status.h"

namespace opforge {
namespace {

// Below this, reading is faster than mapping.
constexpr off_t kMapFromBytes = off_t{8} << 20;

std::string LastError() { return std::generic_category().message(errno); }

absl::Status CannotRead(const std::string& path, absl::string_view why) {
  return absl::NotFoundError(absl::StrCat("cannot read '", path, "': ", why));
}

// Opening a name with a NUL in it would open another file.
int OpenPath(const std::string& path, int flags) {
  if (path.find('\0') != std::string::npos) {
    errno = EINVAL;
    return -1;
  }
  return open(path.c_str(), flags | O_CLOEXEC);
}

// A pipe has no size to go by, so `expected` is only a hint.
bool ReadToEnd(int descriptor, size_t expected, std::string& out) {
  out.resize(expected + 4096);
  for (size_t size = 0;;) {
    if (size == out.size()) out.resize(2 * size);
    const ssize_t count = read(descriptor, &out[size], out.size() - size);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) size += count;
    if (count == 0) {
      out.resize(size);
      return true;
    }
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<FileBytes>> FileBytes::Open(
    const std::string& path) {
  const int descriptor = OpenPath(path, O_RDONLY);
  if (descriptor < 0) return CannotRead(path, LastError());
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  struct stat info = {};
  if (fstat(descriptor, &info) != 0) return CannotRead(path, LastError());
  if (S_ISDIR(info.st_mode)) {
    return CannotRead(path, "it is a folder, not a file");
  }
  if (!S_ISREG(info.st_mode) && !S_ISFIFO(info.st_mode)) {
    return CannotRead(path, "it is a device, not a file");
  }
  std::unique_ptr<FileBytes> file(new FileBytes);
  if (info.st_size < kMapFromBytes) {
    if (!ReadToEnd(descriptor, info.st_size, file->buffer_)) {
      return CannotRead(path, LastError());
    }
    file->bytes_ = file->buffer_;
    return file;
  }
  void* mapping =
      mmap(nullptr, info.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (mapping == MAP_FAILED) return CannotRead(path, LastError());
  file->mapping_ = mapping;
  file->bytes_ = {static_cast<const char*>(mapping),
                  static_cast<size_t>(info.st_size)};
  return file;
}

FileBytes::~FileBytes() {
  if (mapping_ != nullptr) munmap(mapping_, bytes_.size());
}

void FileBytes::ReleasePages() {
  passed_ = 0;
  if (mapping_ != nullptr) madvise(mapping_, bytes_.size(), MADV_DONTNEED);
}

InputFile::InputFile(std::string path, int descriptor)
    : path_(std::move(path)),
      descriptor_(descriptor),
      stamp_(StampOf(descriptor)) {}

InputFile::~InputFile() { Close(); }

absl::StatusOr<std::shared_ptr<InputFile>> InputFile::Open(std::string path) {
  // Opening a pipe would otherwise wait for a writer.
  const int descriptor = OpenPath(path, O_RDONLY | O_NONBLOCK);
  if (descriptor < 0) return CannotRead(path, LastError());
  std::shared_ptr<InputFile> file(new InputFile(std::move(path), descriptor));
  struct stat info = {};
  if (fstat(descriptor, &info) != 0 || !S_ISREG(info.st_mode)) {
    return CannotRead(file->path_, "it is not a regular file");
  }
  return file;
}

InputFile::Stamp InputFile::StampOf(int descriptor) {
  struct stat info = {};
  fstat(descriptor, &info);
  return {info.st_ino, static_cast<uint64_t>(info.st_size), info.st_mtim.tv_sec,
          info.st_mtim.tv_nsec};
}

void InputFile::Close() {
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
}

absl::Status InputFile::Read(uint64_t offset, size_t size, void* out) const {
  if (descriptor_ >= 0) return ReadIfUnchanged(stamp_, offset, size, out);
  OPFORGE_ASSIGN_OR_RETURN(const auto reopened, Open(path_));
  return reopened->ReadIfUnchanged(stamp_, offset, size, out);
}

absl::Status InputFile::ReadIfUnchanged(const Stamp& stamp, uint64_t offset,
                                        size_t size, void* out) const {
  size_t done = 0;
  while (done < size) {
    const ssize_t count = pread(descriptor_, static_cast<char*>(out) + done,
                                size - done, static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return CannotRead(path_, LastError());
    if (count > 0) done += count;
  }
  if (done == size && StampOf(descriptor_) == stamp) return absl::OkStatus();
  return absl::DataLossError(absl::StrCat(
      "'", path_, "' has changed since the model was loaded; load it again"));
}

std::string ResolvedPath(const std::string& path) {
  std::error_code error;
  return std::filesystem::weakly_canonical(
      std::filesystem::absolute(path, error), error);
}

}  // namespace opforge
