"""A server on the loopback address that answers as CLARIN.SI, the Hugging Face hub and Stanza's site do."""

import hashlib
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from urllib.parse import urlsplit

from classla_web.store.lock import official_pins

COMMIT = "c0ffee" + "0" * 34


class ModelServer(ThreadingHTTPServer):
    def __init__(self, models):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.requests, self.cut_short = {}, [], set()
        # Every pin is redirected, so that no test can reach a real source.
        self.pins = {name: {"source": f"{self.url}/{name}"} for name in official_pins()}
        for name in (name for name in self.pins if name.endswith(".pt")):
            content = (models / name).read_bytes()
            self.pins[name]["md5"] = hashlib.md5(content).hexdigest()
            self.files |= {f"/{name}": content} if "/lemma/" in name else {f"/{name}.zip": _zipped(content)}
        for name in ("genre", "topic"):
            self.pins[name] = {"source": f"owner/{name}", "revision": "main"}
            self._add_repository(f"owner/{name}", models / name)
        self._add_stanza(models / "stanza")
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def _add_repository(self, name, folder):
        siblings = []
        for file in folder.iterdir():
            content = self.files[f"/{name}/resolve/{COMMIT}/{file.name}"] = file.read_bytes()
            lfs = {"size": len(content), "sha256": hashlib.sha256(content).hexdigest(), "pointerSize": 0}
            siblings.append({"rfilename": file.name, "lfs": lfs if file.suffix == ".safetensors" else None})
        info = {"id": name, "sha": COMMIT, "siblings": siblings}
        self.files[f"/api/models/{name}/revision/main"] = json.dumps(info).encode()

    def _add_stanza(self, folder):
        resources = json.loads((folder / "resources.json").read_text())
        # As in Stanza's own list, Maltese has a lemmatiser that is no file.
        packages = {"default": resources["ca"]["packages"]["default"] | {"lemma": "identity"}}
        resources["mt"] = resources["ca"] | {"packages": packages, "lemma": {"identity": {}}}
        resources["url"] = self.url + "/stanza/{lang}/{filename}"
        self.files[f"/stanza/resources_{official_pins()['stanza']['revision']}.json"] = json.dumps(resources).encode()
        for code, file in product(("ca", "mt"), folder.rglob("*.pt")):
            self.files[f"/stanza/{code}/{file.parent.name}/{file.name}"] = file.read_bytes()


def _zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("model", content)
    return buffer.getvalue()


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        path = urlsplit(self.path).path
        self.server.requests.append(path)
        content = self.server.files.get(path, b"")
        self.send_response(200 if content else 404)
        self.send_header("Content-Length", len(content))
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        return content[: len(content) // 2] if path in self.server.cut_short else content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass
