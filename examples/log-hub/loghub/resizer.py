"""Shrinks the image in a request to fit a square of `size` pixels, and replies with a PNG."""

import io
import re
import warnings

from PIL import Image, ImageOps

from loghub.settings import Settings
from loghub.worker import BadRequest, Message, Reply, connect, serve

FORMATS = ["PNG", "JPEG", "GIF", "WEBP"]  # for some others, Pillow would start other programs
MAX_SIZE = 1500  # so that a reply fits in a message
MAX_PIXELS = 50_000_000  # a small file can unpack to gigabytes


def resize(request: Message) -> Reply:
    size = request.headers.get("size", "")
    if not re.fullmatch(r"[1-9][0-9]{0,3}", size) or int(size) > MAX_SIZE:
        raise BadRequest(f"the header 'size' must be a number from 1 to {MAX_SIZE}")
    try:
        with Image.open(io.BytesIO(request.body), formats=FORMATS) as original:
            image = ImageOps.exif_transpose(original).convert("RGBA")
    except (Image.DecompressionBombWarning, Image.DecompressionBombError):
        raise BadRequest(f"the image has more than {MAX_PIXELS:,} pixels") from None
    except (OSError, SyntaxError, ValueError):
        raise BadRequest(f"the body is not a whole image in {', '.join(FORMATS)}") from None
    image.thumbnail((int(size), int(size)))
    output = io.BytesIO()
    image.save(output, "PNG")
    return Reply(output.getvalue(), "image/png")


def main() -> None:
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS
    warnings.simplefilter("error", Image.DecompressionBombWarning)
    serve(connect(Settings.from_environment(), "resizer"), "images.requests", resize)


if __name__ == "__main__":
    main()
