"""apply, export, history and rollback."""

import json
import stat
from pathlib import Path

import pytest
from harness.api import names, path

pytestmark = pytest.mark.waybill_only

RABBIT_EXPORT = Path(__file__).parents[1] / "api/rabbit_export.json"
UNCHANGED = "Nothing to change\n"
USERS = """\
users:
  - {name: erp, password: "${ERP_PASSWORD}", tags: [management]}
"""


@pytest.fixture
def apply(in_vhost):
    """Applies YAML from standard input."""
    return lambda text, *options, **more: in_vhost(
        "apply", "-", *options, input=text.encode(), **more
    )


def policy(ttl_ms):
    return f"policies:\n  - {{name: ttl, pattern: x, definition: {{message-ttl: {ttl_ms}}}}}\n"


def test_diff_shows_what_is_added_changed_and_removed(apply, api, vhost):
    first = "queues: [{name: old}]\n" + policy(1000)
    assert apply(first, "--dry-run").endswith(
        "Would add 2, change 0 and remove 0; nothing was changed\n"
    )
    assert api.get(path("queues", vhost)) == []
    apply(first)
    assert apply(first) == UNCHANGED
    assert apply("queues: []\n") == UNCHANGED
    second = "queues: [{name: заказы, arguments: {x-max-length: 5}}]\n" + policy(2000)
    report = json.loads(apply(second, "--dry-run", "--json"))
    assert sorted(change["action"] for change in report["changes"]) == ["add", "change"]
    diff = apply(second, "--prune")
    assert f"+ queues {vhost} заказы\n    arguments.x-max-length: 5\n    durable: true\n" in diff
    assert f"~ policies {vhost} ttl\n    definition.message-ttl: 1000 -> 2000\n" in diff
    assert f"- queues {vhost} old\n" in diff
    assert "1 added, 1 changed, 1 removed: version " in diff
    assert names(api.get(path("queues", vhost))) == ["заказы"]


def test_what_vhost_skips_is_named(in_vhost, apply):
    outside = "users: [{name: skipped}]\nretry-policies: [{name: skipped}]\nsystems: []\n"
    said = apply(outside)
    assert said.startswith("Nothing was applied: --vhost skips all")
    assert "(users, retry-policies)" in said
    assert json.loads(apply(outside, "--json"))["skipped"] == ["users", "retry-policies"]
    mixed = outside + "queues: [{name: q}]\n"
    assert "1 added" in apply(mixed)
    output, errors = in_vhost.run("apply", "-", input=mixed.encode())
    assert output.decode() == UNCHANGED
    assert "Skipped because of --vhost: users, retry-policies\n" in errors


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("файл.yaml", "# Магазин\r\nqueues:\r\n  - name: заказы\r\n"),
        ("файл.json", '{\r\n"queues": [{"name": "заказы"}]}\r\n'),
    ],
    ids=["yaml", "json"],
)
def test_files_from_windows_are_read(in_vhost, api, vhost, tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    in_vhost("apply", name)
    assert names(api.get(path("queues", vhost))) == ["заказы"]


def test_only_canonical_scalars_stop_being_text(apply, api, vhost):
    texts = ["0417", "1e3", "yes", "no", "True", "NULL", "19.90", "+1", "0x10", "1" * 25, "nan"]
    values = {text: text for text in texts} | {
        "417": 417,
        "-9007199254740993": -9007199254740993,
        "0.3": 0.3,
        "false": False,
        "null": None,
        '"5"': "5",
        "!!str 5": "5",
        '"я\\_5"': "я\xa05",
        "${PORT}": "80",
        "a-${PORT}-${TRICKY}": 'a-80-": ${PORT}',
        "$${PORT} $PORT $$": "${PORT} $PORT $$",
    }
    lines = "".join(f"      k{number}: {text}\n" for number, text in enumerate(values))
    environment = {"PORT": "80", "TRICKY": '": ${PORT}'}
    apply(f"queues:\n  - name: q\n    arguments:\n{lines}", env=environment)
    arguments = api.get(path("queues", vhost, "q"))["arguments"]
    assert [arguments[f"k{number}"] for number in range(len(values))] == list(values.values())


def test_aliases_and_merges_share_settings(apply, api, vhost):
    apply("""queues:
      - {name: a, arguments: &usual {x-max-length: 5, x-message-ttl: 1000}}
      - {name: b, arguments: *usual}
      - {name: c, arguments: {x-max-length: 6, <<: *usual}}
    """)
    arguments = [queue["arguments"] for queue in api.get(path("queues", vhost), sort="name")]
    limits = [(each["x-max-length"], each["x-message-ttl"]) for each in arguments]
    assert limits == [(5, 1000), (5, 1000), (6, 1000)]


LAUGHS = "a0: &a0 [x]\nmore: {" + ", ".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]" for n in range(12)
)
QUEUE = "queues:\n  - name: fine\n"
USER = "users:\n  - name: u\n    password: "
STAGES = "retry-policies:\n  - name: p\n    stages:\n      - {attempts: 1, every: 2s}\n"
JSON_QUEUE = '{"queues": [\n {"name": "fine, \\"]"},\n {"name": "q",\n'
MISTAKES = {
    "unknown-key": ("yaml", QUEUE + "  - name: q\n    durabel: true\n", 4, "durable"),
    "wrong-type": ("yaml", QUEUE + "  - name: q\n    durable: yes\n", 4, "durable"),
    "missing-field": ("yaml", QUEUE + "  - durable: true\n", 3, "name"),
    "dashed-kind": ("yaml", QUEUE + "operator-policies:\n\n  - name: p\n", 5, "pattern"),
    "retry-time": ("yaml", STAGES + "      - {attempts: 1, every: soon}\n", 5, "not a time"),
    "retry-span": ("yaml", STAGES + "      - every: 5m\n        for: 1m\n", 6, "shorter"),
    "retry-endless": ("yaml", STAGES + "      - {every: 1m}\n" * 2, 6, "never"),
    "retry-unknown": ("yaml", QUEUE + "    arguments: {x-retry-policy: absent}\n", 3, "absent"),
    "repeated-key": ("yaml", QUEUE + "queues: []\n", 3, "'queues' is given twice"),
    "tab": ("yaml", QUEUE + "\tdurable: true\n", 3, "tab"),
    "no-break-space": ("yaml", QUEUE + "    durable:\xa0true\n    type: x\n", 3, "no-break space"),
    "open-bracket": ("yaml", QUEUE + "  - {name: q\n", 3, "not valid YAML"),
    "two-documents": ("yaml", QUEUE + "---\n" + QUEUE, 3, "second document"),
    "empty": ("yaml", "# nothing\n", 1, "queues:"),
    "unset": ("yaml", QUEUE + "  - name: ${WAYBILL_UNSET}\n", 3, "WAYBILL_UNSET is not set"),
    "bare-variable": ("yaml", QUEUE + "  - {name: ${HOME}}\n", 3, "needs quotes"),
    "laughs": ("yaml", LAUGHS + "}\n", 2, "aliases add more than"),
    "cycle": ("yaml", "queues: &a [*a]\n", 1, "inside"),
    "deep": ("yaml", "\nqueues: " + "[" * 9999 + "]" * 9999, 2, "nested"),
    "control": ("yaml", QUEUE + "\x04\n", 3, "control character"),
    "windows-1251": ("yaml", (QUEUE + "  - name: я\n").encode("cp1251"), 3, "UTF-8"),
    "secret-open-quote": ("yaml", USER + '"hunter2\n    tags: []\n', 3, "quote is not closed"),
    "secret-escape": ("yaml", USER + '"a\\hunter2"\n', 3, "single quotes"),
    "secret-tag": ("yaml", USER + "!hunter2\n", 3, "in quotes"),
    "secret-alias": ("yaml", USER + "*hunter2\n", 3, "anchor"),
    "secret-variable": ("yaml", USER + "${hunter2\n", 3, "$${"),
    "secret-list": ("yaml", USER + "[hunter2]\n", 3, "password"),
    "secret-comment": ("yaml", USER + "#hunter2\n", 3, "password"),
    "bare-wildcard": ("yaml", "bindings:\n- routing_key: #\n  source: a\n", 2, "in quotes"),
    "secret-comma": ("yaml", "users:\n- {name: u, password: a,hunter2}\n", 2, "comma"),
    "secret-no-space": ("yaml", "users:\n- {name: u, password:hunter2}\n", 2, "colon"),
    "json-unknown-key": ("json", JSON_QUEUE + ' "a/b~": 1}]}', 4, "a/b~"),
    "json-repeated-key": ("json", JSON_QUEUE + ' "n\\u0061me": "r"}]}', 4, "given twice"),
    "json-syntax": ("json", JSON_QUEUE + ' "password": hunter2}]}\n\n', 4, "not valid JSON"),
    "json-last-comma": ("json", JSON_QUEUE + "}]}", 4, "no comma after the last"),
    "json-comment": ("json", "// ours\n{}", 1, "no comment"),
    "unnamed-json-comment": ("txt", '// ours\n{\n"queues": []}', 1, "no comment"),
    "json-cut-short": ("json", JSON_QUEUE, 3, "not valid JSON"),
    "json-two-documents": ("json", "{}\n{}\n\n", 2, "not valid JSON"),
    "json-deep": ("json", '{"queues":\n' + "[" * 9999, 2, "too deep"),
    "json-empty": ("json", "", 1, "not valid JSON"),
}


@pytest.mark.parametrize(("ending", "text", "line", "cause"), MISTAKES.values(), ids=MISTAKES)
def test_mistake_gives_file_line_and_cause(waybill, api, tmp_path, ending, text, line, cause):
    (tmp_path / f"bad.{ending}").write_bytes(text.encode() if isinstance(text, str) else text)
    message = waybill.error(2, "apply", f"bad.{ending}")
    assert message.startswith(f"waybill: bad.{ending}:{line}: ")
    assert cause in message
    assert "hunter2" not in message
    assert not api.exists(path("queues", "/", "fine"))


@pytest.mark.parametrize("file", ["saved.yaml", "saved.json"])
def test_awkward_values_survive_export_and_apply(in_vhost, api, vhost, tmp_path, file):
    texts = ["${HOME}", "$${x", "0417", "417", "true", "null", "~", "", " a ", "a: b #c", "<<"]
    texts += ["a\nb\r\n\t", "a\x00\x7f\x85\xa0\u2028", "ё\ufeff😀", "*a", "a\\'\"", "a:", "x" * 250]
    arguments = {f"k{number}": text for number, text in enumerate(texts)}
    arguments |= {text: 1 for text in texts if text}
    arguments |= {"other": [2.0, 0.3, 2**63 - 1, None, True, [], {}, {"a": [[1]]}]}
    target = api.add_queue(vhost, "0417", arguments)
    before = api.get(target)["arguments"]
    in_vhost("export", file)
    assert (tmp_path / file).read_text().startswith("{") == file.endswith("json")
    assert in_vhost("apply", file, "--prune") == UNCHANGED
    api.delete(target)
    in_vhost("apply", file)
    assert api.get(target)["arguments"] == before


def test_secrets_come_from_the_environment_and_leave_only_on_request(
    own_waybill, own_api, tmp_path
):
    secret = {"input": USERS.encode(), "env": {"ERP_PASSWORD": "0417 hunter2"}}
    diff = own_waybill("apply", "-", **secret)
    assert "+ users erp" in diff
    assert own_waybill("apply", "-", **secret) == UNCHANGED
    assert "hunter2" not in diff + own_waybill("history", own_waybill.json("history")[0]["version"])
    assert "password" not in own_waybill("export") + own_waybill("export", "--json").replace(
        "rabbit_password_hashing", ""
    )
    named, redirected = tmp_path / "named.yaml", tmp_path / "redirected.yaml"
    named.touch(0o644)
    own_waybill("export", named, "--secrets")
    with redirected.open("wb") as output:
        own_waybill.run("export", "--secrets", stdout=output)
    assert [stat.S_IMODE(file.stat().st_mode) for file in (named, redirected)] == [0o600] * 2
    own_api.delete("users/erp")
    own_waybill("apply", named)
    assert own_api.as_user("erp", "0417 hunter2").get("whoami")["name"] == "erp"


def test_export_from_rabbitmq_applies_and_exports_again(own_waybill, own_api):
    own_waybill("apply", RABBIT_EXPORT)
    exported = json.loads(RABBIT_EXPORT.read_text())
    assert sorted(names(own_api.get("queues"))) == sorted(names(exported["queues"]))
    for options in [[], ["--json"], ["--secrets"]]:
        text = own_waybill("export", *options)
        assert own_waybill("apply", "-", "--prune", input=text.encode()) == UNCHANGED


def test_retry_policies_are_applied_listed_and_exported(own_waybill, own_api):
    text = """\
queues:
  - {name: orders, arguments: {x-retry-policy: patient}}
retry-policies:
  - name: patient
    stages:
      - {attempts: 3, every: 2s}
      - {every: 10m, for: 12h}
      - {attempts: 50, within: 1m}
"""
    assert "+ retry_policies patient" in own_waybill("apply", "-", input=text.encode())
    [policy] = own_waybill.json("list", "retry-policies")
    assert policy["stages"][1] == {"every": "10m", "for": "12h"}
    assert '"within":"1m"' in own_waybill("list", "retry-policies")
    exported = own_waybill("export")
    assert "\nretry-policies:\n" in exported
    own_api.delete("queues/%2F/orders")
    own_api.delete("retry-policies/patient")
    own_waybill("apply", "-", input=exported.encode())
    assert own_api.get("retry-policies") == [policy]


def test_export_to_a_missing_folder_fails(waybill):
    assert "cannot write to missing/a.yaml" in waybill.error(1, "export", "missing/a.yaml")


def test_rollback_undoes_later_versions(own_waybill, own_api):
    first, second = (
        own_waybill.json("apply", "-", input=policy(ttl_ms).encode())["version"]
        for ttl_ms in (1000, 2000)
    )
    rows = [row.split() for row in own_waybill("history").splitlines()[1:3]]
    assert [(int(row[0]), row[3]) for row in rows] == [(second, "guest"), (first, "guest")]
    assert "message-ttl: 1000 -> 2000" in own_waybill("history", second)
    for options, ttl_ms in [(["--dry-run"], 2000), ([], 1000)]:
        assert "message-ttl: 2000 -> 1000" in own_waybill("rollback", first, *options)
        assert own_api.get("policies/%2F/ttl")["definition"] == {"message-ttl": ttl_ms}
    own_waybill.error(5, "rollback", 999)
    own_waybill.error(5, "history", 999)
