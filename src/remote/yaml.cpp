#include "remote/yaml.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <sstream>

#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "base/bytes.hpp"

namespace waybill::remote {
namespace {

// What all aliases together may add, counting each value's bytes and its place in memory.
constexpr size_t max_alias_size = 32 * mib;
constexpr std::string_view name_letters =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";

// Only an exception stops yaml-cpp's parser.
struct Mistake : std::runtime_error {
  Mistake(const YAML::Mark& mark, std::string_view cause)
      : runtime_error(fmt::format("{}: {}", mark.line + 1, cause)) {}
};

// yaml-cpp turns the escapes \_ and \N into one byte of Latin-1 each.
std::string repair_escapes(std::string_view text) {
  std::string repaired;
  int continuations = 0;
  for (const char byte : text) {
    const int ones = std::countl_one(static_cast<unsigned char>(byte));
    if (ones != 1) {
      continuations = std::max(ones - 1, 0);
    } else if (continuations > 0) {
      --continuations;
    } else {
      repaired += '\xc2';
    }
    repaired += byte;
  }
  return repaired;
}

std::string substitute(std::string_view text, const YAML::Mark& mark) {
  std::string result;
  while (!text.empty()) {
    if (text.starts_with("$${")) {
      result += "${";
      text.remove_prefix(3);
    } else if (text.starts_with("${")) {
      const size_t end = text.find_first_not_of(name_letters, 2);
      if (end == 2 || end == std::string_view::npos || text[end] != '}') {
        throw Mistake(mark, "${ must start a variable such as ${NAME}; write $${ for the text ${");
      }
      const std::string name(text.substr(2, end - 2));
      const char* value = std::getenv(name.c_str());
      if (value == nullptr) {
        throw Mistake(mark, fmt::format("the environment variable {} is not set", name));
      }
      result += value;
      text.remove_prefix(end + 1);
    } else {
      result += text.front();
      text.remove_prefix(1);
    }
  }
  return result;
}

// Builds JSON from the parser's events, since yaml-cpp's own tree hides repeated keys and lets
// aliases form cycles.
class Builder : public YAML::EventHandler {
 public:
  Builder(std::string_view source, Lines& lines) : source_(source), lines_(lines) {}

  const json::value& document() const { return document_; }
  // Of the last value that was read.
  const YAML::Mark& mark() const { return mark_; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(started_, true)) {
      throw Mistake(mark, "a second document starts here; the file must have only one");
    }
  }
  void OnDocumentEnd() override {}

  // yaml-cpp takes Null and NULL for null too, and does not say which it saw.
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const std::string_view rest = source_from(mark.pos);
    const std::string word(rest.substr(0, rest.find_first_of(" \t\n,:]}")));
    const bool is_key = source_from(mark.pos + word.size()).starts_with(':');
    if ((word == "Null" || word == "NULL" || word == "null") && is_key == wants_key()) {
      return OnScalar(mark, "?", anchor, word);
    }
    // These two often start with #, and the broker would take null for their default.
    const std::string key = open_.empty() ? "" : open_.back().key.value_or("");
    if (key == "password" || key == "routing_key") {
      throw Mistake(mark_, fmt::format("'{}' has no value; put it in quotes", key));
    }
    add_leaf({}, anchor, mark);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& scalar) override {
    const std::string text = repair_escapes(scalar);
    const bool plain = tag == "?";
    check_tag(tag, "str", mark);
    if (wants_key()) {
      return set_key(text, plain && anchor == YAML::NullAnchor, mark);
    }
    const std::string full = substitute(text, mark);
    const bool typed = plain && !text.contains("${");
    add_leaf({typed ? plain_value(text) : json::string(full), sizeof(json::value) + full.size()},
             anchor, mark);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw Mistake(mark, "an alias cannot stand for a key, or for something that it is inside");
    }
    add_leaf(copy(found->second, mark), YAML::NullAnchor, mark);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    check_tag(tag, "seq", mark);
    open(json::array(), anchor, mark);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    check_tag(tag, "map", mark);
    open(json::object(), anchor, mark);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Built {
    json::value value;
    size_t size = sizeof(json::value);
    size_t depth = 0;
  };
  struct Open {
    Built built;
    YAML::anchor_t anchor;
    YAML::Mark mark;
    Lines::Node node;
    std::optional<std::string> key;  // whose value comes next
    Lines::Node key_node = Lines::root;
    bool merging = false;
  };

  static void check_tag(const std::string& tag, const std::string& usual, const YAML::Mark& mark) {
    if (tag != "?" && tag != "!" && tag != "tag:yaml.org,2002:" + usual) {
      throw Mistake(mark, "tags are not supported; put a text that starts with ! in quotes");
    }
  }

  std::string_view source_from(size_t position) const {
    return source_.substr(std::min(position, source_.size()));
  }

  bool wants_key() const {
    return !open_.empty() && open_.back().built.value.is_object() && !open_.back().key;
  }

  void set_key(const std::string& key, bool plain, const YAML::Mark& mark) {
    // Such a key is often a piece of a password, which the broker would quote as an unknown key.
    const std::string_view rest = source_from(mark.pos + key.size());
    if (plain && rest.find_first_not_of(" \t\n") != rest.find(':')) {
      throw Mistake(mark,
                    "a key has no value; put a space after its colon, and quotes around a text "
                    "that has a comma");
    }
    Open& map = open_.back();
    const auto node = lines_.add(map.node, key, mark.line + 1);
    if (!node) {
      throw Mistake(mark, fmt::format("the key '{}' is given twice", key));
    }
    map.key = key;
    map.key_node = *node;
    map.merging = plain && key == "<<";
    map.built.size += key.size();
    mark_ = mark;
  }

  // Records where a value starts.
  Lines::Node begin(const YAML::Mark& mark) {
    mark_ = mark;
    if (open_.empty()) {
      return Lines::root;
    }
    if (wants_key()) {
      throw Mistake(mark, "this is not valid YAML: a key must be a text; is a bracket left open?");
    }
    const Open& parent = open_.back();
    const json::array* list = parent.built.value.if_array();
    return list == nullptr ? parent.key_node
                           : *lines_.add(parent.node, std::to_string(list->size()), mark.line + 1);
  }

  Built copy(const Built& built, const YAML::Mark& mark) {
    copied_ += built.size;
    if (copied_ > max_alias_size) {
      throw Mistake(mark, fmt::format("aliases add more than {} MiB", max_alias_size / mib));
    }
    return built;
  }

  void check_depth(size_t depth, const YAML::Mark& mark) const {
    if (open_.size() + depth > max_nesting) {
      throw Mistake(mark, fmt::format("this is nested more than {} levels deep", max_nesting));
    }
  }

  void open(json::value empty, YAML::anchor_t anchor, const YAML::Mark& mark) {
    check_depth(1, mark);
    const Lines::Node node = begin(mark);
    open_.push_back({{std::move(empty), sizeof(json::value), 1}, anchor, mark, node});
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    add(std::move(done.built), done.anchor, done.mark);
  }

  void add_leaf(Built built, YAML::anchor_t anchor, const YAML::Mark& mark) {
    begin(mark);
    add(std::move(built), anchor, mark);
  }

  void add(Built built, YAML::anchor_t anchor, const YAML::Mark& mark) {
    check_depth(built.depth, mark);
    if (anchor != YAML::NullAnchor) {
      anchors_[anchor] = copy(built, mark);
    }
    if (open_.empty()) {
      document_ = std::move(built.value);
      return;
    }
    Open& parent = open_.back();
    parent.built.size += built.size;
    parent.built.depth = std::max(parent.built.depth, built.depth + 1);
    if (json::array* list = parent.built.value.if_array()) {
      list->push_back(std::move(built.value));
    } else if (parent.merging) {
      merge(parent.built.value.get_object(), built.value, mark);
    } else {
      parent.built.value.get_object()[*parent.key] = std::move(built.value);
    }
    parent.key.reset();
  }

  static void merge(json::object& into, const json::value& from, const YAML::Mark& mark) {
    for (const json::value& map : from.is_array() ? items(from) : std::span(&from, 1)) {
      if (!map.is_object()) {
        throw Mistake(mark, "<< must be followed by a map, or a list of maps");
      }
      into.insert(map.get_object().begin(), map.get_object().end());
    }
  }

  std::string_view source_;
  Lines& lines_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Built> anchors_;
  json::value document_;
  YAML::Mark mark_;
  size_t copied_ = 0;
  bool started_ = false;
};

std::string explain(const YAML::Exception& error, std::string_view source, const Builder& builder) {
  if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) {
    return fmt::format("{}: a quote is not closed, here or below", builder.mark().line + 1);
  }
  const size_t line_end = source.find('\n', error.mark.pos);
  if (const size_t space = source.find("\u00a0", builder.mark().pos); space < line_end) {
    return fmt::format("{}: this is not valid YAML, and the line has a no-break space",
                       1 + std::ranges::count(source.substr(0, space), '\n'));
  }
  // The parser notices an open bracket only at the end of the file.
  const bool at_end = static_cast<size_t>(error.mark.pos) >= source.size();
  const YAML::Mark& mark = at_end ? builder.mark() : error.mark;
  std::string_view line = source.substr(source.rfind('\n', mark.pos) + 1);
  line = line.substr(0, line.find('\n'));
  std::string_view hint;
  if (line.substr(0, line.find_first_not_of(" \t")).contains('\t')) {
    hint = "; indent with spaces, not tabs";
  } else if (line.contains(" ${")) {
    hint = R"(; inside { } or [ ], a variable needs quotes: "${NAME}")";
  } else if (error.msg.starts_with(YAML::ErrorMsg::INVALID_ESCAPE)) {
    hint = "; put a text with backslashes in single quotes";
  }
  // What follows a colon is a piece of the file.
  return fmt::format("{}: this is not valid YAML: {}{}", mark.line + 1,
                     error.msg.substr(0, error.msg.find(':')), hint);
}

// Quotes whatever this or an older YAML reader could take for something else.
void emit_text(YAML::Emitter& out, const std::string& text) {
  static const std::set<std::string> words = {"true", "false", "null", "yes", "no",
                                              "on",   "off",   "y",    "n"};
  std::string lower = text;
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  const auto first = static_cast<unsigned char>(text[0]);
  const bool starts_well = std::isalpha(first) != 0 || first == '/' || first >= 0x80;
  if (!starts_well || words.contains(lower) || text.contains('\r')) {
    out << YAML::DoubleQuoted;
  }
  out << text;
}

void emit(YAML::Emitter& out, const json::value& value) {
  if (const json::object* map = value.if_object()) {
    out << (map->empty() ? YAML::Flow : YAML::Block) << YAML::BeginMap;
    for (const auto& member : *map) {
      emit_text(out, member.key());
      emit(out, member.value());
    }
    out << YAML::EndMap;
  } else if (value.is_array()) {
    out << (items(value).empty() ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
    for (const json::value& item : items(value)) {
      emit(out, item);
    }
    out << YAML::EndSeq;
  } else if (value.is_string()) {
    std::string text = text_of(value);
    for (size_t at = 0; (at = text.find("${", at)) != std::string::npos; at += 3) {
      text.insert(at, 1, '$');
    }
    emit_text(out, text);
  } else if (value.is_null()) {
    out << YAML::Null;
  } else {
    out << compact_json(value);
  }
}

}  // namespace

Result<std::string> read_yaml(std::string text, Lines& lines) {
  const size_t size = text.size();
  // yaml-cpp overlooks an open quote if the file ends with a line break.
  text += text.ends_with('\n') ? "#" : "\n#";
  const std::string_view source = std::string_view(text).substr(0, size);
  Builder builder(source, lines);
  try {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const Mistake& mistake) {
    return fail(Errc::malformed, "{}", mistake.what());
  } catch (const YAML::Exception& error) {
    return fail(Errc::malformed, "{}", explain(error, source, builder));
  }
  if (!builder.document().is_object()) {
    return fail(Errc::malformed, "1: the file must name kinds of definitions, such as 'queues:'");
  }
  return compact_json(builder.document());
}

std::string write_yaml(const json::value& definitions) {
  json::object dashed;
  for (const auto& kind : members(definitions)) {
    std::string name(kind.key());
    std::ranges::replace(name, '_', '-');
    dashed[name] = kind.value();
  }
  YAML::Emitter out;
  emit(out, json::value(std::move(dashed)));
  ensure(out.good());
  return std::string(out.c_str(), out.size()) + '\n';
}

}  // namespace waybill::remote
