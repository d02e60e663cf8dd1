#include "cli/process.hpp"

#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "base/log.hpp"

namespace waybill::cli {

void prepare_process() {
  // Blocks and buffers come and go by the thousand a second. These keep them on the heap, where
  // they are used again, rather than mapped and faulted in each time.
  mallopt(M_MMAP_THRESHOLD, 4 * mib);
  mallopt(M_TRIM_THRESHOLD, 8 * mib);
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  // A closed log pipe or a file size limit is then an error of one call, not the end.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
}

// Not for a hub: two threads that parse XML in one arena are slower than one thread alone.
void prefer_little_memory() {
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_THRESHOLD, 256 * kib);
  mallopt(M_TRIM_THRESHOLD, 512 * kib);
}

// Much code runs once, such as what sets up libraries and reads the file. A segment that cannot be
// written is the same as its file, so nothing is lost.
void release_unused_memory() {
  malloc_trim(0);
  const auto release = [](dl_phdr_info* object, size_t /*size*/, void* /*data*/) {
    const auto page = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      const uintptr_t start = object->dlpi_addr + segment.p_vaddr;
      const uintptr_t first = (start + page - 1) / page * page;
      const uintptr_t last = (start + segment.p_filesz) / page * page;
      if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0 && first < last) {
        madvise(std::bit_cast<void*>(first), last - first, MADV_DONTNEED);
      }
    }
    return 0;
  };
  dl_iterate_phdr(release, nullptr);
}

api::NodeFacts::Usage measure_process() {
  const auto page = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  uint64_t mapped = 0;
  uint64_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  // Since Linux 6.2 the folder's size is the count, which spares going through many thousands.
  struct stat folder{};
  std::error_code unknown;
  const auto open =
      stat("/proc/self/fd", &folder) == 0 && folder.st_size > 0
          ? folder.st_size
          : std::distance(std::filesystem::directory_iterator("/proc/self/fd", unknown), {});
  return {resident * page, sysconf(_SC_PHYS_PAGES) * page, static_cast<uint64_t>(open),
          files.rlim_cur};
}

std::string own_executable() {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/exe", unknown);
}

Result<> replace_process(std::vector<std::string> command) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& one) { return one.data(); });
  std::ignore = std::fflush(nullptr);
  execv(arguments.front(), arguments.data());
  return fail(Errc::io, "cannot run {}: {}", command.front(),
              std::generic_category().message(errno));
}

void exit_with(const Result<>& result) {
  if (!result) {
    log_error("{}", result.error().text);
  }
  std::_Exit(result ? EXIT_SUCCESS : EXIT_FAILURE);
}

std::string host_name() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const Bytes name = host.data();
  return std::string(name.substr(0, name.find('.')));
}

std::string node_name() {
  return "waybill@" + host_name();
}

}  // namespace waybill::cli
