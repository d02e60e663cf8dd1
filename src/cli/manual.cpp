#include "cli/manual.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "base/version.hpp"

namespace waybill::cli {
namespace {

using ManualOption = ManualEntry::Option;

constexpr std::string_view manual_opening = R"(.SH NAME
waybill \- message broker, service bus and edge adapter
.SH SYNOPSIS
.B waybill
.I command
.RI [ options ]
.SH DESCRIPTION
Waybill is a message broker, a service bus on top of it, and the adapter that runs beside a remote
system.
.B serve
and
.B adapter
run it. Most other commands work on a running broker, through its HTTP API.
)";

constexpr std::string_view manual_ending = R"(.SH ENVIRONMENT
.TP
.B WAYBILL_URL
The broker, with a login, as in http://USER:PASSWORD@HOST:15672.
.TP
.B WAYBILL_TOKEN
An API token, in place of that login.
.SH FILES
.TP
.I /etc/waybill/waybill.toml
The settings of waybill.service.
.TP
.I /etc/waybill/adapter.toml
Those of waybill\-adapter.service.
.TP
.I /var/lib/waybill
Their data.
.SH SEE ALSO
The pages in
.IR /usr/share/doc/waybill/docs .
)";

// The \& keeps a dot at the start of a line from being a request.
std::string as_roff(std::string text) {
  boost::replace_all(text, "\\", "\\e");
  boost::replace_all(text, "-", "\\-");
  boost::replace_all(text, "\n", " ");
  return "\\&" + text;
}

std::string usage_of(const ManualOption& option) {
  if (option.is_positional) {
    return fmt::format("\\fI{}\\fR", as_roff(option.names));
  }
  return fmt::format("\\fB{}\\fR{}", as_roff(option.names),
                     option.value.empty() ? "" : fmt::format(" \\fI{}\\fR", as_roff(option.value)));
}

std::string list_options(const std::vector<ManualOption>& options) {
  std::string text;
  for (const ManualOption& option : options) {
    const bool has_choices = option.is_positional && option.value.starts_with('{');
    const std::string choices = boost::replace_all_copy(option.value, ",", ", ");
    text += fmt::format(".TP\n{}\n{}{}\n", usage_of(option), as_roff(option.help),
                        has_choices ? " " + as_roff(choices) : "");
  }
  return text;
}

}  // namespace

std::string manual_page(const std::vector<ManualEntry>& commands) {
  std::string page = fmt::format(".TH WAYBILL 1 \"\" \"Waybill {}\"\n.ad l\n.nh\n{}.SH COMMANDS\n",
                                 version(), manual_opening);
  std::vector<ManualOption> connection;
  for (const ManualEntry& command : commands) {
    page += fmt::format(".SS \"{}\"\n\\fB{}\\fR", as_roff(command.path), as_roff(command.path));
    for (const ManualOption& option : command.options) {
      if (option.is_required || option.is_positional) {
        page += option.is_required ? " " + usage_of(option) : " [" + usage_of(option) + "]";
      }
    }
    page +=
        fmt::format("{}\n.PP\n{}.\n{}", command.connection.empty() ? "" : " [\\fIconnection\\fR]",
                    as_roff(command.help), list_options(command.options));
    connection = command.connection.empty() ? connection : command.connection;
  }
  return page.append(".SH CONNECTION\n").append(list_options(connection)).append(manual_ending);
}

}  // namespace waybill::cli
