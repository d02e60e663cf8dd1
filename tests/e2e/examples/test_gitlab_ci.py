"""The script lines of examples/gitlab-ci, each job in a shell as a runner has it."""

import os
import shutil
import subprocess

import pytest
import yaml
from harness.broker import HOST, claim_port_offset, executable
from harness.pages import ROOT
from harness.waiting import PATIENCE_S

pytestmark = pytest.mark.waybill_only


class Pipeline:
    def __init__(self, folder, production):
        self.folder = shutil.copytree(ROOT / "examples/gitlab-ci", folder / "team")
        (folder / "waybill").symlink_to(executable())
        self.jobs = yaml.safe_load((self.folder / ".gitlab-ci.yml").read_text())
        self.variables = {
            "PATH": f"{folder}:{os.defpath}",
            "TMPDIR": str(folder),
            "PORT_OFFSET": str(claim_port_offset(self)),
            "WAYBILL_URL": f"http://{HOST}:{production.api.port}",
            "WAYBILL_TOKEN": production.token,
            "SHOP_PASSWORD": "that of production",
        }

    def run(self, name, passes=True):
        job = self.jobs[name]
        result = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", "\n".join(job["script"])],
            cwd=self.folder,
            env=job.get("variables", {}) | self.variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=PATIENCE_S,
        )
        assert (result.returncode == 0) == passes, result.stdout
        return result.stdout

    def edit(self, file, old, new):
        (self.folder / file).write_text((self.folder / file).read_text().replace(old, new))


@pytest.fixture
def production(new_hub):
    hub = new_hub(config=f'[programs]\npricing = ["{ROOT}/examples/program/pricing.py"]')
    user = hub.api.add_user("pipeline", "a secret", "administrator")
    hub.token = user.post("tokens", {"name": "ci"})["token"]
    return hub


@pytest.fixture
def pipeline(tmp_path, production):
    return Pipeline(tmp_path, production)


def test_the_test_job_finds_a_broken_connector_and_leaves_production_alone(pipeline, production):
    assert "Ran 1 test" in pipeline.run("test")
    pipeline.edit("pricing.py", "89.90", "98.90")
    assert "296.70" in pipeline.run("test", passes=False)
    assert production.api.get("routes") == []


def test_only_the_changes_that_were_shown_are_applied(pipeline, production):
    assert "+ routes orders" in pipeline.run("diff")
    assert production.api.get("routes") == []
    production.system("adr:pricing")
    pipeline.run("apply", passes=False)
    assert production.api.get("routes") == []
    pipeline.run("diff")
    pipeline.run("apply")
    assert [route["name"] for route in production.api.get("routes")] == ["orders", "quotes"]
