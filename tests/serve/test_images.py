"""Images through the openai and ollama packages."""

import base64
import random
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler

import ollama
import openai
import pytest
from PIL import Image

from support.loopback import serving
from support.pictures import ASTRONAUT, CAT, COFFEE, ROCKET, image_part, in_base64, saved, url_part

MODEL = "smolvlm-256m"
DESCRIBE = "Describe this picture in one sentence."
SMALL = Image.open(CAT).resize((60, 40))
FILES = {kind: saved(SMALL, kind) for kind in ("JPEG", "PNG", "WEBP")}


def asking(*parts):
    return [
        {
            "role": "user",
            "content": [{"type": "text", "text": each} if isinstance(each, str) else each for each in parts],
        }
    ]


def post(server, *parts, **fields):
    return server.post("/v1/chat/completions", messages=asking(*parts), **{"max_tokens": 1} | fields)


def png_of_size(width, height):
    header = b"IHDR" + struct.pack(">II", width, height) + FILES["PNG"][24:29]
    return FILES["PNG"][:12] + header + struct.pack(">I", zlib.crc32(header)) + FILES["PNG"][33:]


@pytest.fixture
def client(vision_server):
    return openai.OpenAI(base_url=f"{vision_server.url}/v1", api_key="none", max_retries=0)


def test_pictures_under_one_prompt_get_their_own_answers(client):
    def describe(path):
        messages = asking(image_part(path.read_bytes()), DESCRIBE)
        chunks = client.chat.completions.create(
            model=MODEL, messages=messages, temperature=0, max_tokens=24, stream=True
        )
        return "".join(chunk.choices[0].delta.content or "" for chunk in chunks).lower()

    subjects = {CAT: "cat", COFFEE: "cup", ROCKET: "rocket"}
    with ThreadPoolExecutor() as pool:
        for answer, subject in zip(pool.map(describe, subjects), subjects.values(), strict=True):
            assert subject in answer


def test_a_second_question_computes_only_its_own_tokens(vision_server):
    part = image_part(ASTRONAUT.read_bytes())
    first, second = (post(vision_server, part, question).json["usage"] for question in ("Who is it?", "Where is it?"))
    assert first["prompt_tokens_details"]["cached_tokens"] == 0
    assert second["prompt_tokens_details"]["cached_tokens"] == 5 + 64


def test_the_spelling_of_a_marker_stays_text(vision_server):
    assert post(vision_server, "<image>", image_part(CAT.read_bytes()), "<image>").json["usage"]["prompt_tokens"] < 100


def test_a_photo_of_some_megabytes_with_its_lines_broken(vision_server):
    content = saved(Image.effect_noise((2000, 1500), 60), "JPEG", quality=95)
    assert len(content) > 2e6
    assert post(vision_server, url_part("data:image/jpeg;base64," + base64.encodebytes(content).decode())).status == 200
    assert post(vision_server, "word " * 300_000).status == 413


def test_ollama(vision_server):
    client, options = ollama.Client(vision_server.url), {"temperature": 0, "num_predict": 24}
    assert "vision" in client.show(MODEL).capabilities
    reply = client.chat(MODEL, [{"role": "user", "content": DESCRIBE, "images": [CAT]}], options=options)
    assert "cat" in reply.message.content.lower()
    assert "cup" in client.generate(MODEL, DESCRIBE, images=[COFFEE.read_bytes()], options=options).response.lower()
    with pytest.raises(ollama.ResponseError, match="not a JPEG") as refusal:
        client.generate(MODEL, DESCRIBE, images=[b"GIF89a"])
    assert refusal.value.status_code == 400


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ([image_part(content[: len(content) * 3 // 4])], f"image 1: cannot read the {kind}")
        for kind, content in FILES.items()
    ]
    + [
        ([image_part(FILES["PNG"]), image_part(b"")], "image 2: is empty"),
        ([image_part(png_of_size(9000, 9000))], "9000 x 9000 pixels"),
        ([image_part(png_of_size(20000, 1))], "16384 on a side"),
        ([image_part(FILES["PNG"])] * 65, "at most 64 images"),
        ([image_part(FILES["PNG"], detail="high")] * 10, "context holds 8192"),
        ([image_part(FILES["PNG"], detail="fine")], "'detail'"),
        ([url_part("data:image/png;base64,@@@@")], "base64"),
        ([url_part("data:image/png;base64")], "must be like data:"),
        ([url_part(CAT.as_uri())], "must be like data:"),
        ([{"type": "image_url"}], "'url' is missing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_image_names_its_cause(vision_server, parts, cause):
    reply = post(vision_server, *parts, stream=True)
    assert reply.status == 400 and cause.lower() in reply.json["error"]["message"].lower()


def test_no_damage_brings_the_server_down(vision_server):
    chance = random.Random(1)
    for content in [*FILES.values(), saved(SMALL, "JPEG", progressive=True)] * 15:
        at = chance.randrange(min(len(content), chance.choice([40, 700])))
        damaged = content[:at] + chance.randbytes(2) + content[at + 2 :]
        # The second image spares the tower where the first can still be read.
        assert post(vision_server, image_part(damaged), image_part(FILES["PNG"][:200])).status == 400


def test_a_model_that_takes_only_text(chat_server):
    assert "takes only text" in post(chat_server, image_part(FILES["PNG"])).json["error"]["message"]
    message = {"role": "user", "content": "Hi", "images": [in_base64(FILES["PNG"])]}
    assert chat_server.post("/api/chat", model="smollm2-135m", messages=[message]).status == 400


def test_remote_urls_are_fetched_only_if_allowed(vision_server, start):
    requests = []

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.headers)
            self.send_response(200 if self.path == "/door" else 404)
            self.end_headers()
            self.wfile.write(FILES["JPEG"])

    with serving(Camera) as camera:
        refused = post(vision_server, url_part(f"{camera}/door"))
        assert refused.status == 400 and "--allow-image-urls" in refused.text and not requests
        environment = {"no_proxy": "127.0.0.1", "HF_TOKEN": "secret"}
        server = start("-m", MODEL, "--allow-image-urls", "--image-detail", "low", env=environment)
        assert post(server, url_part(f"{camera}/door")).json["usage"]["prompt_tokens"] > 64
        assert "status 404" in post(server, url_part(f"{camera}/gate")).text
    assert "Authorization" not in requests[0]
