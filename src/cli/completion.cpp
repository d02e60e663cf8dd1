#include "cli/completion.hpp"

#include <fmt/format.h>

namespace waybill::cli {
namespace {

using Words = std::vector<CommandOutline::Word>;

// Each script finds the command by the words before the cursor, and then looks up
// "COMMAND:PREVIOUS-WORD:CURRENT-WORD" in a table of patterns.
struct Dialect {
  std::string_view script;  // takes the commands and the table
  std::string_view pattern_separator;
  std::string_view row;    // takes a pattern and an action
  std::string_view offer;  // takes words
  std::string_view word;   // takes a word and its description
  std::string_view files;
  std::string_view nothing;
};

constexpr Dialect bash{
    R"(_waybill() {{
  local command=waybill word current=${{COMP_WORDS[COMP_CWORD]}}
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case "$command $word" in
      {}) command+=" $word" ;;
    esac
  done
  COMPREPLY=()
  case "$command:${{COMP_WORDS[COMP_CWORD-1]}}:$current" in
{}  esac
}}
complete -o filenames -F _waybill waybill
)",
    "|",
    "    {}) {} ;;\n",
    R"(mapfile -t COMPREPLY < <(compgen -W "{}" -- "$current"))",
    "{0}",
    R"(mapfile -t COMPREPLY < <(compgen -f -- "$current"))",
    ":"};

constexpr Dialect zsh{
    R"(#compdef waybill
_waybill() {{
  local command=waybill word
  local -a offers
  for word in "${{(@)words[2,CURRENT-1]}}"; do
    case "$command $word" in
      {}) command+=" $word" ;;
    esac
  done
  case "${{command}}:${{words[CURRENT-1]}}:${{words[CURRENT]}}" in
{}  esac
}}
if [[ $funcstack[1] == _waybill ]]; then
  _waybill "$@"
else
  compdef _waybill waybill
fi
)",
    "|",
    "    {}) {} ;;\n",
    "offers=({}); _describe waybill offers",
    R"("{0}:{1}")",
    "_files",
    ":"};

constexpr Dialect fish{
    R"(function __waybill_complete
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  set -l command waybill
  for word in $words[2..-1]
    switch "$command $word"
      case {}
        set command "$command $word"
    end
  end
  switch "$command:$words[-1]:$current"
{}  end
end
complete -c waybill -f -a '(__waybill_complete)'
)",
    " ",
    "    case {}\n      {}\n",
    R"(printf '%s\t%s\n' {})",
    R"("{0}" "{1}")",
    R"(__fish_complete_path "$current")",
    "true"};

std::string offer(const Dialect& dialect, const Words& words) {
  std::vector<std::string> written;
  for (auto [text, description] : words) {
    std::erase_if(description, [](char c) { return std::string_view("\"$`\\!").contains(c); });
    written.push_back(fmt::format(fmt::runtime(dialect.word), text, description));
  }
  return fmt::format(fmt::runtime(dialect.offer), fmt::to_string(fmt::join(written, " ")));
}

// A star is a wildcard inside quotes in fish, and only outside them in the others.
std::string pattern(const Dialect& dialect, const std::string& command, std::string_view rest) {
  return &dialect == &fish ? fmt::format("'{}:{}'", command, rest)
                           : fmt::format("'{}':{}", command, rest);
}

}  // namespace

std::string completion_script(std::string_view shell, const std::vector<CommandOutline>& commands) {
  const Dialect& dialect = shell == "bash" ? bash : (shell == "zsh" ? zsh : fish);
  std::vector<std::string> paths;
  std::string table;
  for (const CommandOutline& command : commands) {
    paths.push_back(fmt::format("'{}'", command.path));
    const auto add_row = [&](std::string_view rest, std::string_view action) {
      table += fmt::format(fmt::runtime(dialect.row), pattern(dialect, command.path, rest), action);
    };
    add_row("*:-*", offer(dialect, command.options));
    for (const CommandOutline::Value& value : command.values) {
      const std::string rest = value.option.empty() ? "*" : value.option + ":*";
      if (!value.choices.empty()) {
        add_row(rest, offer(dialect, value.choices));
      } else {
        add_row(rest, value.files ? dialect.files : dialect.nothing);
      }
    }
  }
  return fmt::format(fmt::runtime(dialect.script),
                     fmt::to_string(fmt::join(paths, dialect.pattern_separator)), table);
}

}  // namespace waybill::cli
