#include "transform/json_text.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include "base/encodings.hpp"
#include "transform/charset.hpp"

namespace waybill::transform {
namespace {

// A type of its own, since rapidjson works on a copy of a StringStream and leaves ours behind.
struct Stream : rapidjson::StringStream {
  using rapidjson::StringStream::StringStream;
};

// rapidjson chooses the names, and calls them with no virtual function.
// NOLINTBEGIN(readability-identifier-naming,bugprone-derived-method-shadowing-*)
class JsonBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonBuilder> {
 public:
  JsonBuilder(Tree& tree, const Stream& stream)
      : tree_(tree), stream_(stream), line_end_(tree.source().find('\n')) {}

  const Node* root() const { return root_; }
  const std::optional<Error>& error() const { return error_; }

  bool Null() { return add(tree_.make(Kind::null, line())); }
  bool Bool(bool value) { return add(tree_.make(Kind::boolean, line(), value ? "true" : "false")); }
  bool RawNumber(const char* /*copy*/, size_t size, bool /*is_copy*/) {
    return add(tree_.make(Kind::number, line(), {stream_.src_ - size, size}));
  }
  bool String(const char* text, size_t size, bool /*is_copy*/) {
    return add(tree_.make(Kind::text, line(), keep({text, size})));
  }
  bool Key(const char* text, size_t size, bool /*is_copy*/) {
    key_ = keep({text, size});
    return !error_;
  }
  bool StartObject() { return open(Kind::object); }
  bool StartArray() { return open(Kind::list); }
  bool EndArray(size_t /*count*/) {
    open_.pop_back();
    return true;
  }
  bool EndObject(size_t count) {
    check_keys(open_.back().node());
    return EndArray(count) && !error_;
  }

 private:
  size_t line() {
    for (; line_end_ < stream_.Tell(); ++line_) {
      line_end_ = tree_.source().find('\n', line_end_ + 1);
    }
    return line_;
  }

  // Of the string that has just been read.
  Bytes keep(Bytes text) {
    if (const Bytes spelled(stream_.src_ - 1 - text.size(), text.size()); spelled == text) {
      return spelled;
    }
    if (!is_utf8(text)) {
      error_ = fail(ErrorCode::unreadable_document,
                    R"(line {}: a \u escape is half of a surrogate pair)", line())
                   .error();
    }
    return tree_.keep(text);
  }

  bool add(Node& node) {
    if (open_.empty()) {
      root_ = &node;
    } else {
      open_.back().add(node, std::exchange(key_, {}));
    }
    if (tree_.is_full()) {
      error_ = Tree::too_many_values().error();
    }
    return !error_;
  }

  bool open(Kind kind) {
    if (open_.size() == max_depth) {
      error_ = too_deep(line()).error();
    }
    Node& node = tree_.make(kind, line());
    const bool is_added = add(node);
    open_.emplace_back(node);
    return is_added;
  }

  // Readers differ on which of two values counts, so we pass on neither.
  void check_keys(const Node& object) {
    members_.clear();
    for (const Node& member : object) {
      members_.push_back(&member);
    }
    const auto key = [](const Node* node) { return std::pair(node->name().size(), node->name()); };
    std::ranges::sort(members_, {}, key);
    if (const auto twin = std::ranges::adjacent_find(members_, {}, key); twin != members_.end()) {
      error_ = fail(ErrorCode::unreadable_document, "line {}: the key '{}' is given twice",
                    std::max(twin[0]->line(), twin[1]->line()), shown(twin[0]->name()))
                   .error();
    }
  }

  Tree& tree_;
  const Stream& stream_;
  size_t line_ = 1;
  size_t line_end_;
  std::vector<Filler> open_;
  std::vector<const Node*> members_;
  Bytes key_;
  const Node* root_ = nullptr;
  std::optional<Error> error_;
};
// NOLINTEND(readability-identifier-naming,bugprone-derived-method-shadowing-*)

constexpr auto needs_escape = [] {
  std::array<bool, 256> table{};
  std::fill_n(table.begin(), ' ', true);
  table['"'] = table['\\'] = true;
  return table;
}();

bool write_value(const Node& node, size_t max_size, std::string& out) {
  if (node.kind() == Kind::text) {
    write_json_string(node.text(), out);
  } else if (node.is_scalar()) {
    out += node.is_null() ? "null" : node.text();
  } else {
    out += node.is_list() ? '[' : '{';
    for (const Node& child : node) {
      if (&child != node.first()) {
        out += ',';
      }
      if (node.is_object()) {
        write_json_string(child.name(), out);
        out += ':';
      }
      if (!write_value(child, max_size, out)) {
        return false;
      }
    }
    out += node.is_list() ? ']' : '}';
  }
  return out.size() <= max_size;
}

}  // namespace

Result<const Node*> read_json(Tree& tree) {
  const std::string& source = tree.source();
  Stream stream(source.c_str());
  JsonBuilder builder(tree, stream);
  const auto parsed =
      rapidjson::Reader().Parse<rapidjson::kParseNumbersAsStringsFlag>(stream, builder);
  if (builder.error()) {
    return std::unexpected(*builder.error());
  }
  if (parsed.IsError() || stream.Tell() < source.size()) {
    const size_t at = std::min(parsed.IsError() ? parsed.Offset() : stream.Tell(), source.size());
    Bytes cause = rapidjson::GetParseError_En(parsed.Code());
    cause.remove_suffix(1);
    if (!parsed.IsError() || (at < source.size() && static_cast<uint8_t>(source[at]) < ' ')) {
      cause = "A control character needs an escape";
    } else if (const Bytes next = Bytes(source).substr(at, 2); next == "//" || next == "/*") {
      cause = "It may have no comments";
    }
    return fail(ErrorCode::unreadable_document, "line {}: this is not valid JSON: {}{}",
                line_after(Bytes(source).substr(0, at)), static_cast<char>(std::tolower(cause[0])),
                cause.substr(1));
  }
  return builder.root();
}

Result<> write_json(const Node& node, size_t max_size, std::string& out) {
  return write_value(node, max_size, out) ? Result<>() : too_large(max_size);
}

void write_json_string(Bytes text, std::string& out) {
  out += '"';
  const char* plain = text.data();
  for (const char& letter : text) {
    if (needs_escape[static_cast<uint8_t>(letter)]) [[unlikely]] {
      out.append(plain, &letter - plain) += '\\';
      plain = &letter + 1;
      if (const size_t known = Bytes("\"\\\n\r\t").find(letter); known != Bytes::npos) {
        out += R"("\nrt)"[known];
      } else {
        out += fmt::format("u{:04x}", static_cast<int>(letter));
      }
    }
  }
  out.append(plain, text.data() + text.size() - plain) += '"';
}

}  // namespace waybill::transform
