// A folder as a source and as a recipient. Each has a thread of its own, since a network share
// can hang.
#include "base/text.hpp"
#include "connectors/inbox.hpp"
#include "net/side_thread.hpp"
#include "storage/format.hpp"

namespace waybill::connectors {
namespace {

using definitions::read_span;
using Is = bus::Verdict::Is;

constexpr size_t longest_name = 220;
constexpr const char* no_answer = "the folder does not answer";

// It is reversible, so different values give different names.
std::string escaped_for_name(Bytes value) {
  std::string text;
  for (const char letter : value) {
    const auto code = static_cast<uint8_t>(letter);
    if (code < ' ' || code == 0x7f || Bytes(R"(/\:*?"<>|%)").contains(letter)) {
      text += fmt::format("%{:02X}", code);
    } else {
      text += letter;
    }
  }
  return text;
}

// No step of it is empty, hidden, ".." or too long.
std::filesystem::path name_for(Bytes pattern, const Fields& fields, Bytes tag) {
  const auto filled = fill_in(pattern, [&](Bytes name) {
    const std::string value = name == "extension"
                                  ? std::string(extension_of(field(fields, "content-type")))
                                  : escaped_for_name(field(fields, name));
    return value.empty() && name != "extension" ? "_" : value;
  });
  std::filesystem::path path;
  for (const auto part : std::views::split(filled.value(), '/')) {
    std::string step(part.begin(), part.end());
    if (step.empty() || step.starts_with('.')) {
      step.insert(0, "_");
    }
    path /= step.size() > longest_name ? OpenFolder::tagged(step, tag) : step;
  }
  return path;
}

json::object read_place(Form& form) {
  json::object settings{{"path", form.text("path")},
                        {"timeout", read_span(form, "timeout", "2m", 24h)}};
  if (const Bytes path = text_at(settings, "path"); path.empty() || escape_controls(path) != path) {
    form.complain("path", "is empty, or has a control character");
  }
  return settings;
}

json::object read_folder_recipient(Form& form) {
  json::object settings = read_place(form);
  const std::string name = form.name("name", "{data-type}-{message-id}{extension}");
  const auto example = fill_in(name, [](Bytes /*field*/) { return "x"; });
  form.check("name", example);
  if (const std::string steps = "/" + example.value_or("x") + "/";
      steps.contains("/.") || steps.contains("//") || escape_controls(steps) != steps) {
    form.complain("name",
                  "must stay in the folder: no part of it may be empty or start with a dot");
  }
  settings["name"] = name;
  return settings;
}

json::object read_folder_source(Form& form) {
  json::object settings = read_place(form);
  settings["match"] = definitions::read_list(form, "match");
  settings["order"] = form.text("order", "time");
  if (settings["order"] != "time" && settings["order"] != "name") {
    form.complain("order", "must be time or name");
  }
  settings["settle"] = read_span(form, "settle", "2s", 24h);
  settings["poll_every"] =
      read_span(form, definitions::spelling(form, "poll-every", "poll_every"), "1s", 24h);
  for (const Bytes key : {"done", "refused"}) {
    const std::string name = form.name(key, key == "done" ? "" : "refused");
    if (name.contains('/') || name == "." || name == ".." || escape_controls(name) != name) {
      form.complain(key, "must be the name of a folder inside 'path', with no slash");
    }
    settings[key] = name;
  }
  return settings;
}

Result<> check_allowed(const json::object& settings, const Settings& local) {
  const auto path = FolderPath::find(text_at(settings, "path"), local);
  return path ? Result<>() : fault_at("path", path.error());
}

// `mark` is the same for each delivery of one message.
Result<> write_file(const Result<FolderPath>& path, const std::filesystem::path& name, Bytes body,
                    const std::string& mark) {
  if (!path) {
    return std::unexpected(path.error());
  }
  const auto top = OpenFolder::open(*path);
  WAYBILL_TRY(top);
  const auto folder = top->below(name.parent_path());
  WAYBILL_TRY(folder);
  const std::string wanted = name.filename();
  if (folder->mark_of(wanted) != mark &&
      folder->mark_of(OpenFolder::tagged(wanted, mark)) != mark) {
    const std::string temporary = fmt::format(".waybill-{}.tmp", mark);
    WAYBILL_TRY(folder->write(temporary, body, mark));
    WAYBILL_TRY(folder->move(temporary, *folder, wanted, mark));
  }
  return folder->sync();
}

// It gets one message at a time.
class FolderRecipient final : public bus::Recipient {
 public:
  explicit FolderRecipient(const Site& site)
      : bus_(site.bus),
        system_(site.system),
        path_(FolderPath::find(text_at(site.settings, "path"), site.local)),
        pattern_(text_at(site.settings, "name")),
        timeout_(span_at(site.settings, "timeout")),
        timer_(bus_.engine().context().clock,
               [this] {
                 is_hung_ = is_writing_;
                 answer(fail(Errc::io, no_answer));
               }),
        thread_(bus_.loop(), "folder") {}

  void deliver(const Message& message, MessageId /*id*/, Done done) override {
    waiting_.push_back(std::move(done));
    timer_.start_within(is_hung_ ? 0ms : timeout_);
    if (is_hung_) {
      return;
    }
    const Fields fields = fields_of(bus_, message);
    std::string mark =
        fmt::format("{:016x}", storage::checksum(fmt::format(
                                   "{}\n{}\n{}\n{}", system_, field(fields, "source"),
                                   field(fields, "message-id"), storage::checksum(message.body))));
    auto name = name_for(pattern_, fields, mark);
    is_writing_ = true;
    thread_.run([path = path_, name = std::move(name), body = std::string(message.body),
                 mark = std::move(mark)] { return write_file(path, name, body, mark); },
                [this](const Result<>& written) {
                  is_writing_ = false;
                  if (!std::exchange(is_hung_, false)) {
                    answer(written);
                  }
                });
  }

 private:
  void answer(const Result<>& written) {
    timer_.stop();
    for (const Done& done : std::exchange(waiting_, {})) {
      done(written ? bus::Verdict() : failed(Is::unreachable, written.error().text));
    }
  }

  bus::Bus& bus_;
  const std::string system_;
  const Result<FolderPath> path_;
  const std::string pattern_;
  const Duration timeout_;
  std::vector<Done> waiting_;
  bool is_writing_ = false;
  bool is_hung_ = false;  // so the message in hand has had its verdict
  Timer timer_;
  net::SideThread thread_;
};

class FolderSource final : public Source {
 public:
  FolderSource(const Site& site, Inlet& inlet)
      : inlet_(inlet),
        interval_(span_at(site.settings, "poll_every")),
        timeout_(span_at(site.settings, "timeout")),
        timer_(site.bus.engine().context().clock,
               [this] {
                 inlet_.failed(no_answer);
                 timer_.start(timeout_);
               }),
        thread_(site.bus.loop(), "folder") {
    const json::object& settings = site.settings;
    auto path = FolderPath::find(text_at(settings, "path"), site.local);
    if (!path) {
      fault_ = path.error().text;
      return;
    }
    inbox_ = std::make_shared<Inbox>(
        Inbox::Terms{std::move(*path), texts_at(settings, "match"), settings.at("order") == "name",
                     span_at(settings, "settle"), std::string(text_at(settings, "done")),
                     std::string(text_at(settings, "refused")), inlet.most_bytes()});
  }

  void poll() override {
    if (!inbox_) {
      inlet_.failed(fault_);
    } else if (!std::exchange(is_busy_, true)) {
      exchange();
    }
  }

 private:
  void exchange() {
    timer_.start(timeout_);
    thread_.run(
        [inbox = inbox_, files = std::exchange(files_, {})]() mutable {
          return inbox->exchange(std::move(files));
        },
        [this](Inbox::Batch batch) { take(std::move(batch)); });
  }

  void take(Inbox::Batch batch) {
    timer_.stop();
    is_busy_ = !batch.files.empty();
    if (!is_busy_ && !batch.trouble.empty()) {
      inlet_.failed(std::move(batch.trouble));
    } else if (batch.trouble.empty()) {
      inlet_.succeeded();
    }
    // Even after a failure, since one bad file must not slow the others down.
    inlet_.poll_in(std::min(interval_, batch.next_settles.value_or(interval_)));
    files_ = std::move(batch.files);
    for (Inbox::File& file : files_) {
      inlet_.send(std::move(file.item), [this, &file](const Sent& sent) {
        if (sent.refusal) {
          file.refusal = name_of(sent.refusal->catalogued) + ": " + sent.refusal->text;
        }
        if (&file == &files_.back()) {
          exchange();
        }
      });
    }
  }

  Inlet& inlet_;
  const Duration interval_;
  const Duration timeout_;
  std::shared_ptr<Inbox> inbox_;
  std::string fault_;  // if there is none
  std::vector<Inbox::File> files_;
  bool is_busy_ = false;
  Timer timer_;
  net::SideThread thread_;
};

}  // namespace

const Kind& folder() {
  static const Kind kind{
      .name = "folder",
      .read_recipient = read_folder_recipient,
      .make_recipient = [](const Site& site) -> std::unique_ptr<bus::Recipient> {
        return std::make_unique<FolderRecipient>(site);
      },
      .read_source = read_folder_source,
      .make_source = [](const Site& site, Inlet& inlet) -> std::unique_ptr<Source> {
        return std::make_unique<FolderSource>(site, inlet);
      },
      .check_allowed = check_allowed};
  return kind;
}

}  // namespace waybill::connectors
