#include "remote/terminal.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <ctime>
#include <cwchar>
#include <cwctype>
#include <iostream>
#include <system_error>
#include <utility>

namespace waybill::remote {
namespace {

constexpr std::string_view clear_line = "\r\x1b[K";

// Returns the width on screen. Names are UTF-8 whatever the user's locale is.
size_t append_printable(std::string& to, std::string_view text, std::string_view kept) {
  static const auto utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const auto before = uselocale(utf8);
  size_t width = 0;
  while (!text.empty()) {
    wchar_t letter = 0;
    std::mbstate_t state{};
    size_t size = std::mbrtowc(&letter, text.data(), text.size(), &state);
    if (size == 0 || size > text.size() || (std::iswcntrl(letter) && !kept.contains(text[0]))) {
      size = 1;
      to += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
      width += 4;
    } else {
      to += text.substr(0, size);
      width += wcwidth(letter) < 0 ? 1 : wcwidth(letter);
    }
    text.remove_prefix(size);
  }
  uselocale(before);
  return width;
}

std::string ask_secretly(const char* prompt) {
  const char* typed = getpass(prompt);
  return typed != nullptr ? typed : "";
}

}  // namespace

Result<> write_all(int descriptor, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0) {
      return fail(Errc::io, "cannot write to {}: {}", name, std::generic_category().message(errno));
    }
    bytes.remove_prefix(written);
  }
  return {};
}

Result<> print(std::string_view bytes) {
  return write_all(STDOUT_FILENO, bytes, "standard output");
}

void note(std::string_view text) {
  std::cerr << printable(text) + '\n';
}

std::string printable(std::string_view text, std::string_view kept) {
  std::string shown;
  append_printable(shown, text, kept);
  return shown;
}

void Table::add(const std::vector<std::string>& cells) {
  columns_.resize(std::max(columns_.size(), cells.size()));
  std::vector<Cell>& row = rows_.emplace_back(cells.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    row[i].width = append_printable(row[i].text, cells[i], "");
    columns_[i].width = std::max(columns_[i].width, row[i].width);
  }
}

void Table::align_right(size_t column) {
  columns_.at(column).right = true;
}

std::string Table::text() const {
  std::string text;
  for (const std::vector<Cell>& row : rows_) {
    size_t gap = 0;  // written only if something follows it
    for (size_t i = 0; i < row.size(); ++i) {
      const size_t padding = columns_[i].width - row[i].width;
      gap += columns_[i].right ? padding : 0;
      if (!row[i].text.empty()) {
        text.append(gap, ' ').append(row[i].text);
        gap = 0;
      }
      gap += 2 + (columns_[i].right ? 0 : padding);
    }
    text += '\n';
  }
  return text;
}

void Progress::clear() {
  if (std::exchange(shown_, false)) {
    std::cerr << clear_line;
  }
}

void Progress::show(std::string_view text) {
  const auto now = Clock::now();
  if (now < next_) {
    return;
  }
  next_ = now + std::chrono::milliseconds(100);
  if (isatty(STDERR_FILENO) != 0) {
    shown_ = true;
    std::cerr << fmt::format("{}{} ({} s)", clear_line, text,
                             (now - start_) / std::chrono::seconds(1));
  }
}

Result<std::string> read_new_password() {
  std::string password;
  if (isatty(STDIN_FILENO) != 0) {
    password = ask_secretly("Password: ");
    if (!password.empty() && password != ask_secretly("Again: ")) {
      return fail(Errc::malformed, "the two passwords differ");
    }
  } else {
    std::getline(std::cin, password);
    if (password.ends_with('\r')) {
      password.pop_back();
    }
  }
  if (password.empty()) {
    return fail(Errc::malformed, "the password is empty; type it, or give it on standard input");
  }
  return password;
}

bool confirm(std::string_view question) {
  std::cerr << printable(question) + " [y/N] ";
  // A terminal gives a line at a time. Unlike a stream, this does not go on after a signal.
  std::array<char, 256> typed{};
  const ssize_t size = read(STDIN_FILENO, typed.data(), typed.size());
  std::string answer(typed.data(), std::max<ssize_t>(size, 0));
  std::cerr << (answer.ends_with('\n') ? "" : "\n");
  std::erase_if(answer, [](unsigned char c) { return std::isspace(c) != 0; });
  std::ranges::transform(answer, answer.begin(), [](unsigned char c) { return std::tolower(c); });
  return answer == "y" || answer == "yes";
}

std::string counted(uint64_t count, std::string_view noun, std::string_view irregular_plural) {
  if (count != 1 && !irregular_plural.empty()) {
    return fmt::format("{} {}", count, irregular_plural);
  }
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("-_./:@").contains(static_cast<char>(c));
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) {
    return std::string(text);
  }
  // Only $'…' reads \xNN back.
  const bool has_escapes = printable(text) != text;
  std::string quoted;
  for (const char c : text) {
    if (c == '\'') {
      quoted += has_escapes ? R"(\')" : R"('\'')";
    } else {
      quoted.append(c == '\\' && has_escapes ? 2 : 1, c);
    }
  }
  return fmt::format("{}'{}'", has_escapes ? "$" : "", printable(quoted));
}

std::string command_for(std::string_view command, std::string_view queue, std::string_view vhost) {
  return fmt::format("waybill {} {}{}", command, shell_word(queue),
                     vhost == "/" ? "" : " --vhost " + shell_word(vhost));
}

int64_t now_ms() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

std::string local_time(int64_t timestamp_ms) {
  const std::time_t seconds = timestamp_ms / 1000;
  std::tm parts{};
  localtime_r(&seconds, &parts);
  std::array<char, 40> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %T", &parts)};
}

}  // namespace waybill::remote
