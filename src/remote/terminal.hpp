// What the person at the terminal sees and types: output, tables, progress, passwords. One thread.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "base/error.hpp"

namespace waybill::remote {

// These do not buffer. A caught signal makes a write that has to wait fail.
Result<> write_all(int descriptor, std::string_view bytes, std::string_view name);
Result<> print(std::string_view bytes);

// A line on standard error.
void note(std::string_view text);

// Writes as \xNN whatever is a control character or is not UTF-8, except the characters in `kept`.
std::string printable(std::string_view text, std::string_view kept = "");

class Table {
 public:
  void add(const std::vector<std::string>& cells);
  void align_right(size_t column);
  std::string text() const;

 private:
  struct Cell {
    std::string text;
    size_t width = 0;
  };
  struct Column {
    size_t width = 0;
    bool right = false;
  };

  std::vector<std::vector<Cell>> rows_;
  std::vector<Column> columns_;
};

// A line on standard error, if that is a terminal, which appears once the work has taken a while.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  ~Progress() { clear(); }

  void show(std::string_view text);
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
  Clock::time_point next_ = start_ + std::chrono::milliseconds(500);
  bool shown_ = false;
};

// Asks twice at a terminal, and otherwise takes the first line of standard input.
Result<std::string> read_new_password();

// Asks on standard error. Anything but y or yes is a no, and so is a caught signal.
bool confirm(std::string_view question);

// "1 message", "2 messages".
std::string counted(uint64_t count, std::string_view noun, std::string_view irregular_plural = "");

// Printable, and quoted if need be, so that it can be pasted into a shell.
std::string shell_word(std::string_view text);
// Such as "waybill parked show orders --vhost shop", to be pasted likewise.
std::string command_for(std::string_view command, std::string_view queue, std::string_view vhost);

int64_t now_ms();
// Milliseconds since 1970 as the local date and time.
std::string local_time(int64_t timestamp_ms);

}  // namespace waybill::remote
