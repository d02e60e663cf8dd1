// A verifying load generator for message brokers on loopback. See bench/README.md.
// One thread runs everything in this folder.
#include <sys/prctl.h>
#include <sys/resource.h>

#include <exception>

#include "generator/run.hpp"

namespace {

constexpr int exit_verified = 0;
constexpr int exit_error = 1;
constexpr int exit_not_verified = 2;

void raise_open_file_limit() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

}  // namespace

int main(int argc, char** argv) {
  raise_open_file_limit();
  prctl(PR_SET_TIMERSLACK, 1);  // the default 50 µs would be counted as latency

  bench::Report report;
  int status = exit_error;
  try {
    std::optional<bench::Options> options = bench::Options::parse(argc, argv);
    if (!options) {
      return 0;
    }
    status = bench::Run(*options, report).execute() ? exit_verified : exit_not_verified;
  } catch (const std::exception& error) {
    report.add("error", std::string(error.what()));
  }
  report.add("ok", status == exit_verified);
  report.print();
  return status;
}
