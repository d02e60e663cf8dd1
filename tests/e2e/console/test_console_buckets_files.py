"""A bucket's files: listed, uploaded, downloaded and deleted."""

import pytest
from harness.files import Bucket

pytestmark = pytest.mark.waybill_only

KEY = "молоко/<b>100% #1?.bin"
CONTENT = bytes(range(256)) * 4


def test_files_are_listed_uploaded_downloaded_and_deleted(hub, open_console, tmp_path):
    bucket = Bucket(hub, max_size="2KiB")
    for number in range(51):
        bucket.put(f"bread/{number:02}", "crust")
    console = open_console(hub.api, "/files")
    console.link("images").wait_for()
    console.audit()
    console.link("images").click()
    console.row("bread/00").see("5 B", "adr:erp:main")
    console.link("Next page").click()
    console.see("bread/50")
    console.see_no("bread/00")
    console.field("Keys that start with").fill("молоко/")
    console.see("No key starts so")

    large, small = tmp_path / "large.bin", tmp_path / "small.bin"
    large.write_bytes(CONTENT * 3)
    small.write_bytes(CONTENT)
    console.allow(400, 413)
    console.button("Upload a file").click()
    console.field("File").set_input_files(str(large))
    console.button("Upload").click()
    console.dialog.role("alert").see("2 KiB")
    assert console.field("Key").input_value() == "молоко/large.bin"
    console.field("File").set_input_files(str(small))
    console.field("Key").fill("..")
    console.button("Upload").click()
    console.see("A browser cannot reach")
    console.field("Key").fill(KEY)
    console.button("Upload").click()
    console.row(KEY).see("1 KiB", "guest")
    console.audit()
    assert bucket.read(bucket.target(KEY)) == CONTENT
    assert console.link(f"Download: {KEY}").download() == CONTENT

    console.button(f"Delete: {KEY}").click()
    console.dialog.button("Delete").click()
    console.see("No key starts so")
    assert len(bucket.keys()) == 51
