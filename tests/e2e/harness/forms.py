"""The console's editor of definitions, as a person uses it."""

from pathlib import Path

from harness.console import Console, Part


def enter(part: Part, values: dict[str, str | bool | list[str]]) -> None:
    """Types, chooses, ticks or adds to a list, whichever the field of each label takes."""
    for label, value in values.items():
        field = part.field(label).last()
        field.wait_for()
        if isinstance(value, bool):
            field.set_checked(value)
        elif isinstance(value, list):
            for one in value:
                field.fill(one)
                field.press("Enter")
        elif field.locator("option").count():
            field.select_option({"label": value})
        else:
            field.fill(value)
            field.blur()  # or its suggestions would cover the next control


def review(console: Console) -> None:
    console.button("Review and save").click()


def difference(part: Part) -> list[str]:
    """The changed lines of the differences that it shows, each after its sign."""
    part.locator(".difference").first().wait_for()
    lines = [("-", "del"), ("+", "ins")]
    return [
        f"{sign} {line.strip()}"
        for sign, tag in lines
        for line in part.locator(f".difference {tag}").all_text_contents()
    ]


def save(console: Console) -> list[str]:
    """Returns the difference that was shown first, once the editor has been left."""
    review(console)
    shown = difference(console.dialog)
    console.dialog.button("Save").click()
    console.button("Review and save").wait_for(state="detached")
    return shown


def fault_at(part: Part, label: str) -> str:
    """The error that the field of this label shows."""
    field = part.field(label).locator("xpath=self::*[@aria-invalid]")
    return (
        field.locator("xpath=ancestor::*[@class='field'][1]").locator(".field-error").inner_text()
    )


def choose_file(part: Part, about: str, file: Path) -> None:
    button = part.button(f"Read from a file: {about}")
    button.locator("xpath=following-sibling::input[1]").set_input_files(str(file))
