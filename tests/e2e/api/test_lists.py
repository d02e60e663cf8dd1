"""Paging, sorting, filtering and choosing columns."""

import pytest
from harness.amqp import unique
from harness.api import assert_fields, names, path

DEPTHS = {"apple": 2, "banana": 10, "cherry": 0, "date": 1, "pineapple": 3}


@pytest.fixture(scope="module")
def queues(api):
    """The target of a list of five queues, which no test changes."""
    vhost = unique("vhost")
    api.put(path("vhosts", vhost))
    for name, depth in reversed(DEPTHS.items()):
        api.add_queue(vhost, name, {"x-max-length": 100 - depth})
        for _ in range(depth):
            api.publish(vhost, name, "x")
    for name, depth in DEPTHS.items():
        api.wait_for(path("queues", vhost, name), messages=depth)
    yield path("queues", vhost)
    api.delete(path("vhosts", vhost))


def test_list_without_a_page_is_an_array_in_order_of_name(api, queues):
    assert names(api.get(queues)) == list(DEPTHS)


def test_pages_cover_the_list_once(api, queues):
    pages = [api.get(queues, page=number, page_size=2) for number in (1, 2, 3)]
    assert [name for page in pages for name in names(page["items"])] == list(DEPTHS)
    assert_fields(pages[2], page=3, page_size=2, page_count=3, item_count=1)
    assert_fields(pages[2], total_count=5, filtered_count=5)


def test_page_size_is_100_by_default(api, queues):
    assert api.get(queues, page=1)["page_size"] == 100


@pytest.mark.parametrize(
    "query", ["page=0", "page=many", "page=1&page_size=0", "page=1&page_size=501", "page=2"]
)
def test_impossible_page_is_refused(api, queues, query):
    assert "pag" in api.request("GET", f"{queues}?{query}").expect(400)["reason"].lower()


def test_name_filter_matches_a_part_in_any_case(api, queues):
    page = api.get(queues, page=1, name="APPLE")
    assert names(page["items"]) == ["apple", "pineapple"]
    assert_fields(page, total_count=5, filtered_count=2, item_count=2)


def test_name_filter_is_a_pattern_only_when_asked(api, queues):
    assert api.get(queues, page=1, name="^(a|d)")["items"] == []
    page = api.get(queues, page=1, name="^(a|d)", use_regex=True)
    assert names(page["items"]) == ["apple", "date"]


@pytest.mark.parametrize("reverse", [False, True])
def test_counts_sort_as_numbers(api, queues, reverse):
    expected = sorted(DEPTHS, key=DEPTHS.get, reverse=reverse)
    assert names(api.get(queues, sort="messages", sort_reverse=reverse)) == expected


def test_list_is_filtered_and_sorted_before_it_is_paged(api, queues):
    page = api.get(queues, page=1, page_size=2, name="e", sort="messages", sort_reverse=True)
    assert names(page["items"]) == ["pineapple", "apple"]


@pytest.mark.waybill_only
def test_rows_that_tie_are_in_order_of_name_either_way(api, queues):
    assert names(api.get(queues, sort="consumers", sort_reverse=True)) == sorted(DEPTHS)


def test_sort_reaches_a_nested_field(api, queues):
    expected = sorted(DEPTHS, key=DEPTHS.get, reverse=True)
    assert names(api.get(queues, sort="arguments.x-max-length")) == expected


def test_columns_choose_fields_at_any_depth(api, queues):
    columns = "name,messages_details.rate,nonsense"
    for row in api.get(queues, columns=columns) + api.get(queues, columns=columns, page=1)["items"]:
        assert set(row) == {"name", "messages_details"}
        assert set(row["messages_details"]) == {"rate"}
    assert api.get(f"{queues}/apple", columns="name,messages") == {"name": "apple", "messages": 2}


@pytest.mark.parametrize(
    "kind",
    [
        "exchanges",
        "users",
        "connections",
        "channels",
        pytest.param("vhosts", marks=pytest.mark.waybill_only),
    ],
)
def test_other_lists_page_too(api, channel, kind):
    api.wait_for(f"{kind}?page=1&page_size=1", page=1, page_size=1, item_count=1)


@pytest.mark.waybill_only
def test_broken_pattern_is_refused(api, queues):
    refusal = api.request("GET", queues, page=1, name="(", use_regex=True).expect(400)
    assert "name" in refusal["reason"]
