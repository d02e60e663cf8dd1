#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "message/message.hpp"
#include "message/properties.hpp"

namespace waybill {
namespace {

size_t any_below(size_t bound) {
  return *rc::gen::resize(100, rc::gen::inRange<size_t>(0, bound));
}

std::string any_bytes(size_t size) {
  return *rc::gen::container<std::string>(size, rc::gen::arbitrary<char>());
}

std::string any_short_string() {
  return any_bytes(any_below(32) == 0 ? 255 : any_below(8));
}

// A field with its own encoder, which shares nothing with the one under test.
struct Node {
  std::string name;
  char type = 'V';
  std::string value;
  std::vector<Node> children;
};

std::string encode(const std::vector<Node>& nodes, bool named) {
  std::string bytes;
  for (const Node& node : nodes) {
    if (named) {
      bytes += static_cast<char>(node.name.size());
      bytes += node.name;
    }
    bytes += node.type;
    for (int shift = 24; shift >= 0 && Bytes("SxAF").contains(node.type); shift -= 8) {
      bytes += static_cast<char>(node.value.size() >> shift);
    }
    bytes += node.value;
  }
  return bytes;
}

std::vector<Node> any_nodes(bool named, int depth) {
  constexpr Bytes types = "tbBsuIilLfdDTVSxAFAF";
  constexpr std::array<size_t, 14> sizes{1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 5, 8, 0};
  std::vector<Node> nodes(any_below(2 * depth + 1));
  for (Node& node : nodes) {
    const size_t choice = any_below(types.size());
    node.name = named ? any_short_string() : "";
    node.type = types[choice];
    if (node.type == 'A' || node.type == 'F') {
      node.children = any_nodes(node.type == 'F', depth - 1);
      node.value = encode(node.children, node.type == 'F');
    } else {
      node.value = choice < sizes.size() ? any_bytes(sizes[choice]) : any_short_string();
    }
  }
  return nodes;
}

template <bool Named>
bool holds(Fields<Named> fields, const std::vector<Node>& nodes) {
  auto node = nodes.begin();
  for (const Field& field : fields) {
    if (node == nodes.end() || field.name != node->name || field.type != node->type ||
        field.value != node->value) {
      return false;
    }
    const auto& children = node++->children;
    if (!(field.type == 'A' ? holds(field.array(), children) : holds(field.table(), children))) {
      return false;
    }
  }
  return node == nodes.end();
}

RC_GTEST_PROP(FieldTable, EveryTypeComesBackByteForByteAtAnyNesting, ()) {
  const auto nodes = any_nodes(true, 4);
  const std::string bytes = encode(nodes, true);
  RC_ASSERT(check_table(Table(bytes)).has_value());
  RC_ASSERT(holds(Table(bytes), nodes));
  RC_ASSERT(TableWriter(Table(bytes)).bytes() == bytes);
}

RC_GTEST_PROP(FieldTable, OneCutInsideAFieldIsRefused, ()) {
  const std::string value = encode(any_nodes(false, 3), false);
  const std::string bytes = encode({{"list", 'A', value}}, true);
  const std::string cut = bytes.substr(0, 1 + any_below(bytes.size() - 1));
  RC_ASSERT(!check_table(Table(cut)).has_value());
}

TEST(FieldTable, NestingHasALimit) {
  TableWriter table;
  for (int depth = 1; depth < max_table_depth; ++depth) {
    table = TableWriter().table("inner", table.view());
  }
  EXPECT_TRUE(check_table(table.view()));
  EXPECT_FALSE(check_table(TableWriter().table("inner", table.view()).view()));
}

TEST(FieldTable, AnUnknownTypeIsRefusedAtAnyLevel) {
  EXPECT_FALSE(check_table(Table("\1a?")));
  EXPECT_FALSE(check_table(TableWriter().array("list", Array("?")).view()));
}

TEST(FieldTable, IntegersHaveTheWidthAndSignOfRabbitMqsCodes) {
  const auto all_ones = [](char type, size_t size) {
    return Field{{}, type, std::string(size, '\xff')}.integer().value();
  };
  EXPECT_EQ(all_ones('b', 1), -1);
  EXPECT_EQ(all_ones('B', 1), UINT8_MAX);
  EXPECT_EQ(all_ones('s', 2), -1);
  EXPECT_EQ(all_ones('u', 2), UINT16_MAX);
  EXPECT_EQ(all_ones('I', 4), -1);
  EXPECT_EQ(all_ones('i', 4), UINT32_MAX);
  EXPECT_EQ(all_ones('l', 8), -1);
  EXPECT_TRUE(TableWriter().integer("n", 258).view()["n"].same_value({{}, 's', "\1\2"}));
}

RC_GTEST_PROP(Properties, AnySelectionComesBack, ()) {
  std::array<std::optional<std::string>, property_count> values;
  Properties written;
  for (size_t index = 0; index < property_count; ++index) {
    const auto property = static_cast<Property>(index);
    if (any_below(2) == 0) {
      continue;
    }
    if (property == Property::headers) {
      values[index] = encode(any_nodes(true, 2), true);
    } else if (property == Property::delivery_mode || property == Property::priority) {
      values[index] = any_bytes(1);
    } else {
      values[index] = property == Property::timestamp ? any_bytes(8) : any_short_string();
    }
    written.set(property, *values[index]);
  }
  const std::string bytes = written.encode();
  Properties read;
  RC_ASSERT(read.decode(bytes));
  for (size_t index = 0; index < property_count; ++index) {
    const auto property = static_cast<Property>(index);
    RC_ASSERT(read.has(property) == values[index].has_value());
    RC_ASSERT(std::string(read.get(property)) == values[index].value_or(""));
  }
  RC_ASSERT(!Properties().decode(bytes + 'x'));
  RC_ASSERT(!Properties().decode(bytes.substr(0, any_below(bytes.size()))));
}

TEST(Properties, LieAsInAContentHeader) {
  Properties properties;
  ASSERT_TRUE(properties.decode("\x98\x80\4text\2\7\2id"));
  EXPECT_EQ(properties.get(Property::content_type), "text");
  EXPECT_TRUE(properties.persistent());
  EXPECT_EQ(properties.priority(), 7);
  EXPECT_EQ(properties.get(Property::message_id), "id");
  EXPECT_FALSE(properties.decode(Bytes("\0\1", 2)));  // a flag that stands for no property
}

RC_GTEST_PROP(Message, ComesBack, (const std::string& properties, const std::string& body)) {
  const std::string exchange = any_short_string();
  const std::string key = any_short_string();
  const std::string notes = encode(any_nodes(true, 2), true);
  const Time arrived{Duration(any_below(size_t{1} << 44))};
  const Message written{exchange, key, properties, body, Table(notes), arrived};
  std::string bytes(written.encoded_size(), '\0');
  written.encode(bytes.data());

  const Message read = Message::decode(bytes);
  RC_ASSERT(std::string(read.exchange) == exchange);
  RC_ASSERT(std::string(read.routing_key) == key);
  RC_ASSERT(std::string(read.properties) == properties);
  RC_ASSERT(std::string(read.body) == body);
  RC_ASSERT(std::string(read.annotations.bytes()) == notes);
  RC_ASSERT((read.arrived - arrived).count() == 0);
}

}  // namespace
}  // namespace waybill
