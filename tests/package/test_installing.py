"""What `cmake --install` installs. check_bare_root.py tries the package itself."""

import re
import subprocess

import pytest
from harness.broker import executable
from harness.pages import ROOT


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    return result.stdout


def test_install_has_sound_units_and_a_manual_of_every_command(tmp_path):
    run("cmake", "--install", executable().parent, "--prefix", tmp_path)
    waybill = tmp_path / "bin/waybill"
    page = tmp_path / "share/man/man1/waybill.1.gz"
    manual = run("man", "--warnings", "-l", page, env={"MANWIDTH": "200", "PATH": "/usr/bin:/bin"})
    commands = re.findall(r"^  ([a-z][a-z-]+)  +(.*)$", run(waybill, "--help"), re.MULTILINE)
    assert len(commands) > 20
    for name, words in commands:
        assert f"waybill {name}\n" in manual and words in manual
    assert "waybill serve --data DIR\n" in manual and "waybill declare queue" in manual
    completion = tmp_path / "share/bash-completion/completions/waybill"
    assert completion.read_text() == run(waybill, "completion", "bash")

    units = sorted((tmp_path / "lib/systemd/system").iterdir())
    assert [unit.stem for unit in units] == ["waybill-adapter", "waybill"]
    for unit in units:
        unit.write_text(unit.read_text().replace("ExecStart=waybill", f"ExecStart={waybill}"))
        assert run("systemd-analyze", "verify", "--man=no", unit) == ""
        run("systemd-analyze", "security", "--offline=yes", "--threshold=20", unit)


@pytest.mark.parametrize("is_as_shipped", [True, False])
def test_the_packaged_settings_are_valid_with_their_comments_taken_away(tmp_path, is_as_shipped):
    text = (ROOT / "deploy/package/waybill.toml").read_text()
    text = text if is_as_shipped else re.sub(r"(?m)^# (?=\[|\w+ = )", "", text)
    (tmp_path / "waybill.toml").write_text(text)
    # It reads the file, and then gets no further than the ports.
    command = ["serve", "--data", tmp_path, "--config", tmp_path / "waybill.toml"]
    result = subprocess.run([executable(), *command, "--port-offset=65000"], capture_output=True)
    assert re.search(rb"is not a port|server\.pem", result.stderr), result.stderr


def test_the_package_recommends_each_library_that_is_loaded_on_first_use():
    sources = "".join(file.read_text() for file in ROOT.glob("src/**/*.[ch]pp"))
    libraries = set(re.findall(r'"(lib[\w+-]+\.so\.[\d.]+)"', sources))
    assert "libpq.so.5" in libraries
    recipe = (ROOT / "deploy/package/CMakeLists.txt").read_text()
    recommended = re.search(r'RECOMMENDS\s+"(.*)"', recipe)[1].split(", ")
    for library in libraries:
        assert run("dpkg-query", "--search", f"*/{library}").partition(":")[0] in recommended
