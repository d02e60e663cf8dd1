// `waybill completion`: a script that teaches a shell the commands and their options. Any thread.
#pragma once

#include <string>
#include <vector>

namespace waybill::cli {

struct CommandOutline {
  struct Word {
    std::string text;
    std::string description;
  };
  // What may stand after an option, or after the command itself.
  struct Value {
    std::string option;  // empty: the command
    std::vector<Word> choices;
    bool files = false;
  };

  std::string path;  // "waybill declare queue"
  std::vector<Word> options;
  std::vector<Value> values;
};

// `shell` is bash, zsh or fish.
std::string completion_script(std::string_view shell, const std::vector<CommandOutline>& commands);

}  // namespace waybill::cli
