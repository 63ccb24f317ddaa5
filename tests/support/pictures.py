"""Real photographs, which come with scikit-image."""

import base64
import io
from importlib.util import find_spec
from pathlib import Path

FOLDER = Path(find_spec("skimage").origin).with_name("data")
CAT = FOLDER / "chelsea.png"
COFFEE = FOLDER / "coffee.png"
ASTRONAUT = FOLDER / "astronaut.png"
ROCKET = FOLDER / "rocket.jpg"


def saved(image, kind, **settings):
    file = io.BytesIO()
    image.save(file, kind, **settings)
    return file.getvalue()


def in_base64(content):
    return base64.b64encode(content).decode()


def url_part(url, **fields):
    return {"type": "image_url", "image_url": {"url": url} | fields}


def image_part(content, **fields):
    return url_part(f"data:image/png;base64,{in_base64(content)}", **fields)
