"""Schedules: run, edited and watched, and a backup downloaded."""

import pytest
from harness.backups import restore
from harness.forms import enter, save

pytestmark = pytest.mark.waybill_only


def test_an_administrator_needs_no_terminal_for_backups(new_hub, open_console, tmp_path):
    hub = new_hub(config=f'backups.folder = "{tmp_path}/share/<b>"')
    console = open_console(hub.api, "/schedules")
    console.see("No backups are scheduled")
    console.row("Backs up all data").see("Off", "Not run yet")
    console.button("Run now: backup").click()
    console.poll_until("Failed")
    console.row("Backs up all data").see("share/<b>")
    (tmp_path / "share").mkdir()
    console.button("Run now: backup").click()
    console.poll_until("Old backups deleted: 0")
    console.audit()

    console.link("backup").click()
    enter(console, {"Run on schedule": True, "At": "01:30", "Backups to keep": "14"})
    save(console)
    console.row("Backs up all data").see("from 01:30", "Done")
    console.see_no("No backups are scheduled")
    assert hub.api.get("schedules/backup")["keep"] == 14

    (tmp_path / "downloaded").write_bytes(console.link("Download a backup").download())
    assert "is intact" in restore(tmp_path / "downloaded", "--check")
