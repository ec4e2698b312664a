#include "parser/files/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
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
  return open(path.c_str(), flags | O_CLOEXEC, 0666);
}

// These lead to whatever the shell has opened, which may be a regular file.
bool IsDescriptorPath(const std::string& path) {
  return path == "/dev/stdout" || path.starts_with("/dev/fd/");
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

absl::StatusOr<std::unique_ptr<OutputFile>> OutputFile::Create(
    const std::string& path) {
  std::unique_ptr<OutputFile> file(new OutputFile(path));
  OPFORGE_RETURN_IF_ERROR(file->Open());
  return file;
}

absl::Status OutputFile::Open() {
  struct stat old = {};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (exists && (!S_ISREG(old.st_mode) || IsDescriptorPath(path_))) {
    descriptor_ = OpenPath(path_, O_WRONLY | O_APPEND);
    return descriptor_ < 0 ? Failure() : absl::OkStatus();
  }
  // A link is replaced, not followed, since in a download cache what it leads
  // to is shared.
  static std::atomic<int> count = 0;
  std::string temporary;
  do {
    temporary = std::filesystem::path(path_).replace_filename(
        absl::StrCat(".opforge-", getpid(), "-", count++, ".tmp"));
    descriptor_ = OpenPath(temporary, O_WRONLY | O_CREAT | O_EXCL);
  } while (descriptor_ < 0 && errno == EEXIST);
  if (descriptor_ < 0) return Failure();
  temporary_ = std::move(temporary);
  if (exists) fchmod(descriptor_, old.st_mode & 0777);
  return absl::OkStatus();
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

absl::Status OutputFile::Failure() const {
  return absl::NotFoundError(
      absl::StrCat("cannot write '", path_, "': ", LastError()));
}

absl::Status OutputFile::Write(absl::string_view bytes) {
  size_ += bytes.size();
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return Failure();
    if (count > 0) bytes.remove_prefix(count);
  }
  return absl::OkStatus();
}

absl::Status OutputFile::Commit() {
  // Without the sync, a power cut could leave neither the old file nor the new.
  const bool replaces = !temporary_.empty() && access(path_.c_str(), F_OK) == 0;
  if (replaces && fsync(descriptor_) != 0) return Failure();
  if (close(std::exchange(descriptor_, -1)) != 0) return Failure();
  if (!temporary_.empty() && rename(temporary_.c_str(), path_.c_str()) != 0) {
    return Failure();
  }
  temporary_.clear();
  return absl::OkStatus();
}

}  // namespace opforge
