"""What deploy/cluster/render.py writes for real machines, and what it refuses."""

import subprocess
import sys

import pytest

from deploy.cluster import render

SITE = (render.HERE / "site.toml").read_text()


def run_render(folder, site):
    (folder / "site.toml").write_text(site)
    command = [sys.executable, render.__file__, folder / "site.toml", folder / "out"]
    return subprocess.run(command, capture_output=True, text=True)


def test_passwords_are_private_and_outlast_a_change_of_the_site(tmp_path):
    assert run_render(tmp_path, SITE).returncode == 0
    passwords = render.keep_passwords(tmp_path / "out")
    assert run_render(tmp_path, SITE.replace("[node]", '[node]\nnew = "10.10.0.24"')).stderr == ""
    assert passwords["waybill"] in (tmp_path / "out/new/etc/default/waybill").read_text()
    assert "new 10.10.0.24" in (tmp_path / "out/front-2/etc/haproxy/haproxy.cfg").read_text()
    for file in filter(lambda each: each.is_file(), (tmp_path / "out").rglob("*")):
        assert "{{" not in file.read_text()
        has_password = any(password in file.read_text() for password in passwords.values())
        assert has_password == (file.stat().st_mode & 0o077 == 0), file


def test_the_folder_for_keys_is_as_private_as_the_package_makes_it(tmp_path):
    assert run_render(tmp_path, SITE).returncode == 0
    etc = tmp_path / "out/node-1/etc"
    modes = {each.name: each.stat().st_mode & 0o777 for each in (etc, *etc.iterdir())}
    assert modes == {"etc": 0o755, "default": 0o755, "waybill": 0o750}


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("[node]", "[nodes]", "missing or unknown: node, nodes"),
        ("10.10.0.22", "10.10.0.21", "an address is used twice"),
        ("10.10.0.22", "10.10.0.10", "an address is used twice"),
        ("10.10.0.22", "10.10.0", "10.10.0"),
        ("10.10.0.31", "10.10.0.39", "'db-1' has two addresses"),
        ("node-1", '"../node"', "small letters"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(tmp_path, right, wrong, words):
    done = run_render(tmp_path, SITE.replace(right, wrong, 1))
    assert done.returncode == 1
    assert words in done.stderr
    assert not (tmp_path / "out").exists()
