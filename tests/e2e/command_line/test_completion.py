"""The completion scripts, each run by its own shell."""

import shlex
import subprocess

import pytest

pytestmark = pytest.mark.waybill_only


def ask_bash(words):
    return f"""source ./script
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        _waybill
        printf '%s\\n' "${{COMPREPLY[@]}}" """


def ask_zsh(words):
    # Its completion functions work only in the line editor, so these stand in for them.
    return f"""compdef() {{ }}
        _describe() {{ print -l -- ${{(M)${{${{(P)2}}%%:*}}:#$words[CURRENT]*}} }}
        _files() {{ print -l -- $words[CURRENT]* }}
        source ./script
        words=({shlex.join(words)}) CURRENT={len(words)}
        _waybill"""


def ask_fish(words):
    return f"source ./script; complete -C '{' '.join(words)}' | cut -f1"


@pytest.mark.parametrize(
    ("shell", "ask"), [("bash", ask_bash), ("zsh", ask_zsh), ("fish", ask_fish)]
)
def test_shell_completes_commands_options_choices_and_files(waybill, tmp_path, shell, ask):
    (tmp_path / "script").write_text(waybill("completion", shell))
    (tmp_path / "shop.yaml").touch()
    environment = waybill.environment | {"HOME": str(tmp_path)}
    for line, offers in [
        ("de", ["declare", "delete"]),
        ("declare vh", ["vhost", "vhost-limit"]),
        ("delete queue q --if", ["--if-empty", "--if-unused"]),
        ("list --json co", ["connections", "consumers"]),
        ("list --name co", []),
        ("apply --dry-run sh", ["shop.yaml"]),
        ("status --ca sh", ["shop.yaml"]),
        ("purge sh", []),
        ("jo", ["jobs", "journeys"]),
        ("jobs ca", ["cancel"]),
        ("parked re", ["redirect", "replay"]),
        ("parked delete q --a", ["--all"]),
        ("parked edit q --body-file sh", ["shop.yaml"]),
        ("browse q --state d", ["delayed"]),
        ("trace m-1 --s", ["--sequence", "--source"]),
    ]:
        command = [shell, "-c", ask(["waybill", *line.split()])]
        output = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
        assert sorted(output.split()) == offers, line
