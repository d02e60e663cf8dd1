"""`./dev package --check`: the package in a bare Debian 12 root. It needs root and a few minutes.

DEBIAN_MIRROR names a mirror other than debootstrap's own.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import yaml
from harness.broker import HTTP_PORT, accepts, claim_port_offset
from harness.pages import ROOT, commands_in, follow
from harness.waiting import PATIENCE_S, wait_until

from deploy.lab.unit import read_unit

ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "DEBIAN_FRONTEND": "noninteractive"}


class Root:
    def __init__(self, path):
        self.path = path
        # The mount ends with the command, so the folder can always be deleted.
        enter = 'mount -t proc proc "$0/proc" && exec chroot "$0" "$@"'
        self.wrapper = ["unshare", "--mount", "sh", "-c", enter, str(path)]

    def run(self, script):
        proxies = {key: value for key, value in os.environ.items() if key.endswith("_proxy")}
        command = [*self.wrapper, "bash", "-eo", "pipefail", "-c", script]
        return subprocess.check_output(command, env=proxies | ENVIRONMENT, text=True)


@pytest.fixture
def root():
    with tempfile.TemporaryDirectory(prefix="bare-root-", dir=ROOT / "build") as folder:
        os.chmod(folder, 0o755)
        mirror = os.environ.get("DEBIAN_MIRROR", "").split()
        subprocess.run(
            ["debootstrap", "--variant=minbase", "bookworm", folder, *mirror], check=True
        )
        yield Root(Path(folder))


@pytest.mark.timeout(1800)
def test_the_package_installs_runs_the_tutorial_and_leaves_its_data_behind(root):
    (package,) = ROOT.glob("build/waybill_*.deb")
    shutil.copy(package, root.path / "opt/waybill.deb")
    root.run("apt-get update -qq; apt-get install -qq --no-install-recommends /opt/waybill.deb")
    assert root.run("waybill --version").strip() == package.name.split("_")[1]
    assert root.run("stat -c '%U:%G %a' /etc/waybill /var/lib/waybill").split() == [
        *("root:waybill", "750"),
        *("waybill:waybill", "750"),
    ]
    root.run("apt-get install -qq --no-install-recommends curl")  # the tutorial's own tool

    offset = claim_port_offset(root)
    start = read_unit(root.path, "waybill").command[-1] + f" --dev --port-offset {offset}"
    user = ["setpriv", "--reuid=waybill", "--regid=waybill", "--init-groups", "--no-new-privs"]
    with subprocess.Popen([*root.wrapper, *user, "sh", "-c", start], env=ENVIRONMENT) as broker:
        try:
            wait_until(lambda: accepts(HTTP_PORT + offset), "the broker to listen")
            page = (root.path / "usr/share/doc/waybill/docs/tutorial.md").read_text()
            steps = commands_in(page.replace(f":{HTTP_PORT}", f":{HTTP_PORT + offset}"))
            follow([("cd /usr/share/doc/waybill", ""), *steps], root.path, root.wrapper)
        finally:
            broker.terminate()
        assert broker.wait(PATIENCE_S) == 0

    # Installed again, as the pipeline does it, it must find a changed file as it was left.
    root.run("echo '# mine' >>/etc/waybill/waybill.toml; dpkg --remove waybill")
    pipeline = yaml.safe_load((ROOT / "examples/gitlab-ci/.gitlab-ci.yml").read_text())
    lines = ["WAYBILL_PACKAGE_URL=file:///opt/waybill.deb", *pipeline["default"]["before_script"]]
    lines += [f"cd /usr/share/doc/waybill/examples/gitlab-ci; PORT_OFFSET={offset}"]
    root.run("\n".join(lines + pipeline["test"]["script"]))
    assert root.run("tail -1 /etc/waybill/waybill.toml") == "# mine\n"

    root.run("dpkg --purge waybill")
    assert not (root.path / "etc/waybill").exists()
    assert (root.path / "var/lib/waybill/node/admin-password").exists()
