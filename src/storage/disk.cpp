#include "storage/disk.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "storage/descriptor.hpp"

namespace waybill::storage {
namespace {

class SystemFile : public File {
 public:
  explicit SystemFile(Descriptor file) : file_(std::move(file)) {}

  Result<size_t> read(uint64_t offset, std::span<char> into) override {
    size_t done = 0;
    while (done < into.size()) {
      const ssize_t count = ::pread(file_.number(), &into[done], into.size() - done, offset + done);
      if (count < 0) {
        return system_failure("read", file_.path());
      }
      if (count == 0) {
        break;
      }
      done += count;
    }
    return done;
  }

  Result<> write(uint64_t offset, Bytes bytes) override { return file_.write(offset, bytes); }
  Result<> allocate(uint64_t size) override {
    errno = ::posix_fallocate(file_.number(), 0, static_cast<off_t>(size));
    return errno == 0 ? Result<>() : system_failure("allocate", file_.path());
  }

  Result<> sync() override { return file_.sync_data(); }
  void forget_cached() override { ::posix_fadvise(file_.number(), 0, 0, POSIX_FADV_DONTNEED); }

  Result<uint64_t> size() override {
    struct stat status{};
    if (::fstat(file_.number(), &status) != 0) {
      return system_failure("examine", file_.path());
    }
    return status.st_size;
  }

 private:
  Descriptor file_;
};

class SystemDisk : public Disk {
 public:
  explicit SystemDisk(Descriptor folder) : folder_(std::move(folder)) {}

  Result<std::unique_ptr<File>> open(const std::string& name, Mode mode) override {
    auto file = Descriptor::open(path(name), mode == Mode::read ? O_RDONLY : O_RDWR | O_CREAT);
    WAYBILL_TRY(file);
    return std::make_unique<SystemFile>(std::move(*file));
  }

  Result<std::vector<Listed>> list() override {
    std::vector<Listed> files;
    try {
      for (const auto& entry : std::filesystem::directory_iterator(folder_.path())) {
        if (entry.is_regular_file()) {
          files.push_back({entry.path().filename().string(), entry.file_size()});
        }
      }
    } catch (const std::filesystem::filesystem_error& error) {
      return fail(Errc::io, "cannot list {}: {}", folder_.path().string(), error.code().message());
    }
    return files;
  }

  Result<> rename(const std::string& from, const std::string& to) override {
    if (::renameat(folder_.number(), from.c_str(), folder_.number(), to.c_str()) != 0) {
      return system_failure("rename", path(from));
    }
    return {};
  }

  Result<> remove(const std::string& name) override {
    if (::unlinkat(folder_.number(), name.c_str(), 0) != 0 && errno != ENOENT) {
      return system_failure("remove", path(name));
    }
    return {};
  }

  Result<> sync_directory() override { return folder_.sync(); }

  Result<Space> space() override {
    struct statvfs status{};
    if (::fstatvfs(folder_.number(), &status) != 0) {
      return system_failure("measure", folder_.path());
    }
    return Space{status.f_blocks * status.f_frsize, status.f_bavail * status.f_frsize};
  }

  std::string path(const std::string& name) const override { return folder_.path() / name; }

 private:
  Descriptor folder_;
};

}  // namespace

Result<std::unique_ptr<Disk>> open_disk(const std::filesystem::path& folder) {
  auto opened = Descriptor::open(folder, O_RDONLY | O_DIRECTORY);
  WAYBILL_TRY(opened);
  return std::make_unique<SystemDisk>(std::move(*opened));
}

}  // namespace waybill::storage
