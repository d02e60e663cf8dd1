// How the generator and the relay give up: any failure ends the program, so it is thrown to main.
#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace bench {

[[noreturn]] inline void fail(const std::string& why) {
  throw std::runtime_error(why);
}

[[noreturn]] inline void fail_errno(const char* what) {
  throw std::system_error(errno, std::generic_category(), what);
}

}  // namespace bench
