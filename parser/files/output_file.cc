#include "parser/files/output_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/numbers.h"
#include "graph/status.h"
#include "parser/files/files.h"

namespace opforge {
namespace {

constexpr char kOwnDescriptors[] = "/proc/self/fd";

absl::Status CannotWrite(const std::string& path, absl::string_view why) {
  return absl::NotFoundError(absl::StrCat("cannot write '", path, "': ", why));
}

// The descriptor that `path` stands for, through any links: 1 for /dev/stdout.
std::optional<int> DescriptorAt(std::filesystem::path path) {
  constexpr int kMaxLinks = 40;
  std::error_code error;
  path = std::filesystem::absolute(path, error);
  for (int i = 0; i < kMaxLinks && !error; ++i) {
    int descriptor = 0;
    if (absl::SimpleAtoi(path.filename().string(), &descriptor) &&
        IsSameFile(path.parent_path(), kOwnDescriptors)) {
      return descriptor;
    }
    path = path.parent_path() / std::filesystem::read_symlink(path, error);
  }
  return std::nullopt;
}

// The permissions that a file of `group` may have, if nobody is to read it who
// cannot read all of `sources`.
uint32_t AllowedPermissions(absl::Span<const SourceFile> sources,
                            std::optional<uint32_t> group) {
  uint32_t allowed = 0777;
  for (const SourceFile& source : sources) {
    const bool others_read = (source.permissions & S_IROTH) != 0;
    const bool group_reads = group.value_or(source.group) == source.group
                                 ? (source.permissions & S_IRGRP) != 0
                                 : others_read;
    if (!others_read) allowed &= ~S_IRWXO;
    if (!group_reads) allowed &= ~S_IRWXG;
  }
  return allowed;
}

// Gives the hidden name beside `path` at which `create` made a file, or an
// empty string if it failed.
std::string CreateBeside(const std::string& path,
                         absl::FunctionRef<bool(const char*)> create) {
  static std::atomic<int> count = 0;
  while (true) {
    std::string name = std::filesystem::path(path).replace_filename(
        absl::StrCat(".opforge-", getpid(), "-", count++, ".tmp"));
    if (create(name.c_str())) return name;
    if (errno != EEXIST) return "";
  }
}

}  // namespace

// Makes this thread's signals wait for as long as it lives.
class OutputFile::HeldSignals {
 public:
  HeldSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

SourceFile DescribeSource(const std::string& path, absl::string_view contents) {
  std::error_code error;
  SourceFile source = {std::filesystem::absolute(path, error),
                       std::string(contents)};
  struct stat info = {};
  if (stat(path.c_str(), &info) == 0 && S_ISREG(info.st_mode)) {
    source.permissions = info.st_mode & 0777;
    source.group = info.st_gid;
  }
  return source;
}

bool IsSameFile(const std::string& a, const std::string& b) {
  std::error_code error;
  if (std::filesystem::exists(a, error)) {
    return std::filesystem::equivalent(a, b, error);
  }
  return !std::filesystem::exists(b, error) &&
         ResolvedPath(a) == ResolvedPath(b);
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!draft_path_.empty()) unlink(draft_path_.c_str());
}

absl::StatusOr<std::unique_ptr<OutputFile>> OutputFile::Create(
    const std::string& path, absl::string_view contents,
    absl::Span<const SourceFile> sources) {
  if (path.find('\0') != std::string::npos) {
    return CannotWrite(path, "a path cannot hold a null character");
  }
  std::error_code error;
  if (std::filesystem::is_regular_file(path, error)) {
    for (const SourceFile& source : sources) {
      if (source.contents == contents || !IsSameFile(path, source.path)) {
        continue;
      }
      return CannotWrite(
          path, absl::StrCat("it is an input, and holds ", source.contents,
                             ", which ", contents,
                             " would replace; choose another name"));
    }
  }
  std::unique_ptr<OutputFile> file(new OutputFile(path));
  OPFORGE_RETURN_IF_ERROR(file->Open(sources));
  return file;
}

absl::Status OutputFile::Open(absl::Span<const SourceFile> sources) {
  struct stat old = {};
  const bool exists = stat(path_.c_str(), &old) == 0;
  const std::optional<int> open_already = DescriptorAt(path_);
  is_stream_ = open_already || (exists && !S_ISREG(old.st_mode));
  if (is_stream_) {
    descriptor_ = open_already ? fcntl(*open_already, F_DUPFD_CLOEXEC, 0)
                               : open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    return descriptor_ < 0 ? Failure() : absl::OkStatus();
  }

  // Any other link is replaced, not followed, since in a download cache the
  // file that it leads to is shared.
  std::vector<SourceFile> limits(sources.begin(), sources.end());
  if (exists) limits.push_back(DescribeSource(path_, ""));
  OPFORGE_RETURN_IF_ERROR(
      OpenDraft(0666 & AllowedPermissions(limits, std::nullopt)));
  // This fails for a group that the user is not in, which then loses access.
  if (exists) std::ignore = fchown(descriptor_, -1, old.st_gid);
  struct stat draft = {};
  if (fstat(descriptor_, &draft) != 0) return Failure();
  const uint32_t wanted = exists ? old.st_mode : draft.st_mode;
  fchmod(descriptor_, wanted & AllowedPermissions(limits, draft.st_gid));
  return absl::OkStatus();
}

// A draft with no name vanishes however the process ends. Some file systems,
// such as NFS, have none, and there signals wait until the name is gone.
absl::Status OutputFile::OpenDraft(uint32_t permissions) {
  const std::string folder = std::filesystem::path(path_).replace_filename(".");
  if (access(kOwnDescriptors, F_OK) == 0) {
    descriptor_ =
        open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, permissions);
    if (descriptor_ >= 0) return absl::OkStatus();
  }
  held_signals_ = std::make_unique<HeldSignals>();
  draft_path_ = CreateBeside(path_, [&](const char* name) {
    descriptor_ =
        open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, permissions);
    return descriptor_ >= 0;
  });
  return draft_path_.empty() ? Failure() : absl::OkStatus();
}

absl::Status OutputFile::Failure() const {
  return CannotWrite(path_, std::generic_category().message(errno));
}

absl::Status OutputFile::Write(absl::string_view bytes) {
  size_ += bytes.size();
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {
      pollfd until_ready = {.fd = descriptor_, .events = POLLOUT};
      poll(&until_ready, 1, -1);
    } else if (errno != EINTR) {
      return Failure();
    }
  }
  return absl::OkStatus();
}

absl::Status OutputFile::Commit(OutputFile* companion) {
  if (companion != nullptr) OPFORGE_RETURN_IF_ERROR(companion->Flush());
  OPFORGE_RETURN_IF_ERROR(Flush());
  const HeldSignals held;
  if (companion != nullptr) OPFORGE_RETURN_IF_ERROR(companion->Publish());
  return Publish();
}

// Does all that is slow or likely to fail, before any file is replaced.
absl::Status OutputFile::Flush() {
  if (is_stream_) return absl::OkStatus();
  // Without the sync, a power cut could leave neither the old file nor the new.
  // A network file system reports a full disk only now.
  const bool must_sync =
      !draft_path_.empty() || access(path_.c_str(), F_OK) == 0;
  return must_sync && fsync(descriptor_) != 0 ? Failure() : absl::OkStatus();
}

absl::Status OutputFile::Publish() {
  if (is_stream_) return absl::OkStatus();
  if (draft_path_.empty()) {
    const std::string draft = absl::StrCat(kOwnDescriptors, "/", descriptor_);
    const auto give_name = [&](const char* name) {
      return linkat(AT_FDCWD, draft.c_str(), AT_FDCWD, name,
                    AT_SYMLINK_FOLLOW) == 0;
    };
    if (give_name(path_.c_str())) return absl::OkStatus();
    // Only a rename can replace a file in one step.
    if (errno == EEXIST) draft_path_ = CreateBeside(path_, give_name);
    if (draft_path_.empty()) return Failure();
  }
  if (rename(draft_path_.c_str(), path_.c_str()) != 0) return Failure();
  draft_path_.clear();
  return absl::OkStatus();
}

}  // namespace opforge
