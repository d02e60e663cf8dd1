// The `file` frames of one link: calls that either end makes and the other answers, any number at a
// time. It also keeps a message back until the files that it names have gone ahead. A task may
// outlive the link, and its calls then fail. The engine's thread only.
#pragma once

#include "files/depot.hpp"
#include "link/link.hpp"

namespace waybill::link {

using files::Task;

namespace verb {
inline constexpr Bytes read = "read";  // to either end
// To the hub.
inline constexpr Bytes store = "store";
inline constexpr Bytes forget = "forget";
inline constexpr Bytes find = "find";
inline constexpr Bytes list = "list";
inline constexpr Bytes rename = "rename";
inline constexpr Bytes remove = "remove";
// To the adapter.
inline constexpr Bytes terms = "terms";
inline constexpr Bytes keep = "keep";
}  // namespace verb

// A file as a call or a message names it.
struct Mention {
  // Those in an `x-gmt-file` that could be files of the bus.
  static std::vector<Mention> all_in(Bytes addresses);
  static Mention read(Form& form);
  json::object to_json() const;
  // As files::mention_of() has it.
  std::string text() const;

  std::string bucket;
  files::Name name;
};

json::object to_json(const files::File& file);
Result<files::File> read_file(const json::value& value);

std::unexpected<Error> link_is_down();

class FileLine : public std::enable_shared_from_this<FileLine> {
 public:
  struct Said {
    json::value fields = json::object();
    std::string bytes;
  };

  // What the hub or the adapter does with it. It must outlive the tasks.
  class End {
   public:
    virtual ~End() = default;

    // The link is there when it begins.
    virtual Task<Said> serve(FileLine& line, const std::string& verb,
                             const json::value& fields) = 0;
    virtual bool may_have_files_to_send() const = 0;
    // The message goes when that is done, whatever has come of it.
    virtual Task<> send_ahead(FileLine& line, const Mention& mention) = 0;
  };

  // A call that is under way.
  class Call {
   public:
    explicit Call(Clock& clock) : signal_(clock) {}
    Task<Said> answer();

   private:
    friend class FileLine;

    files::Signal signal_;
    std::optional<Result<Said>> answer_;
  };

  static std::shared_ptr<FileLine> attach(Link& link, files::Depot& depot, End& end);
  FileLine(Link& link, files::Depot& depot, End& end);

  // Null once it has ended.
  Link* link() const { return link_; }

  std::shared_ptr<Call> begin(Bytes verb, json::object fields);
  Task<Said> call(Bytes verb, json::object fields);

  // What pull() goes by: the bytes that may be asked for at a time, and how many share them.
  uint64_t window = 0;
  size_t pulls = 0;

 private:
  class Socket;
  enum class Kind : uint8_t { call, answer, failure };

  Result<> take(Bytes payload);
  void send(Kind kind, uint64_t number, const Said& said);
  Task<> serve(uint64_t number, json::value fields);
  bool may_send(Bytes addresses);
  Task<> clear_the_way();
  void wake_those_without_room();
  void end();

  Link* link_;
  files::Depot& depot_;
  End& end_;
  uint64_t last_number_ = 0;
  std::map<uint64_t, std::shared_ptr<Call>> calls_;
  size_t serving_ = 0;
  std::vector<std::shared_ptr<files::Signal>> without_room_;

  // The `x-gmt-file` of the message that waits.
  std::string held_;
  enum class Way : uint8_t { free, being_cleared, clear } way_ = Way::free;
};

}  // namespace waybill::link
