import hashlib
import json
import os
import shutil
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ringtrue import InputError, simulate
from ringtrue.core.errors import ModelUnavailableError
from ringtrue.models.files import locate
from ringtrue.models.loading import load, pick_device

COMMIT = "a" * 40


@pytest.fixture
def hub(tiny_classifier, tmp_path):
    """A Hub on loopback. `lab/tiny` is whole, `lab/pickled` has no safetensors, and all else is a 404."""
    files = {file.name: file.read_bytes() for file in tiny_classifier().iterdir()}
    files |= {"pytorch_model.bin": b"pickle", "onnx/model.safetensors": b"copy"}
    fetched = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            names = [name for name in files if "lab/tiny" in self.path or "safetensors" not in name]
            if "/resolve/" in self.path:
                fetched.append(name := self.path.partition(f"{COMMIT}/")[2])
                body = files[name]
            elif "/tree/" in self.path:
                entries = [{"type": "file", "path": n, "size": len(files[n]), "oid": n} for n in names]
                body = json.dumps(entries).encode()
            else:
                siblings = [{"rfilename": name} for name in names]
                body = json.dumps({"id": "lab/tiny", "sha": COMMIT, "siblings": siblings}).encode()
            self.send_response(200 if "lab/" in self.path else 404)
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield environment(tmp_path, server.server_port), fetched
        server.shutdown()


def environment(tmp_path, port):
    ours = {
        "HF_ENDPOINT": f"http://127.0.0.1:{port}",
        "HF_HOME": str(tmp_path / "hf"),
        "NO_PROXY": "127.0.0.1",
    }
    return {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | ours


def test_download_fetches_what_it_can_and_that_then_works_offline(hub, ringtrue_command):
    env, fetched = hub
    done = ringtrue_command("download", "--model", "lab/tiny", "--model", "lab/pickled", env=env)
    assert done.returncode == 3
    assert "Could not fetch 3 of 4 models" in done.stderr
    assert "unitary/toxic-bert is no folder here" in done.stderr and "HTTP 404" in done.stderr
    assert "lab/pickled has no safetensors" in done.stderr
    assert fetched[-1] == "model.safetensors"
    assert not {"pytorch_model.bin", "onnx/model.safetensors"} & set(fetched)

    offline = ringtrue_command("download", "--model", "lab/tiny", env=env | {"HF_HUB_OFFLINE": "1"})
    assert "lab/tiny is ready" in offline.stderr
    assert "ringtrue download --model unitary/toxic-bert" in offline.stderr


def test_a_hub_that_never_answers_is_given_up_on(tmp_path, monkeypatch):
    monkeypatch.setattr("ringtrue.models.files._HUB_TIMEOUT", 0.2)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setattr(
            "huggingface_hub.constants.ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}"
        )
        start = time.monotonic()
        with pytest.raises(ModelUnavailableError, match="ringtrue download --model lab/absent"):
            locate("lab/absent")
    assert time.monotonic() - start < 15


def test_without_the_extra_the_reason_names_it(monkeypatch):
    monkeypatch.setattr("ringtrue.models.files.find_spec", lambda _: None)
    with pytest.raises(ModelUnavailableError, match=r"ringtrue\[models\]"):
        locate("lab/tiny")


@pytest.mark.parametrize("name", ["", "./absent", "a/b/c", "two words", "x" * 5000])
def test_neither_a_folder_nor_a_name(name):
    with pytest.raises(InputError, match="neither a folder nor"):
        locate(name)


@pytest.mark.parametrize("file", ["config.json", "model.safetensors", "tokenizer.json"])
def test_a_folder_that_lacks_a_file(tiny_classifier, file):
    folder = tiny_classifier()
    (folder / file).unlink()
    with pytest.raises(InputError, match=f"has no {file}"):
        locate(str(folder))


def test_a_folders_revision_follows_its_content(tiny_classifier, tmp_path):
    folder = tiny_classifier()
    copy = shutil.copytree(folder, tmp_path / "copy")
    assert locate(str(copy)).revision == locate(str(folder)).revision
    shutil.copy(tiny_classifier(seed=1) / "model.safetensors", copy)
    assert locate(str(copy)).revision != locate(str(folder)).revision


def test_damaged_weights(tiny_classifier):
    folder = tiny_classifier()
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(ModelUnavailableError, match="Cannot load"):
        load(locate(str(folder)), "classifier", "cpu")


def test_a_model_that_needs_its_own_code_is_refused(tiny_classifier):
    folder = tiny_classifier()
    config = {"model_type": "novel", "auto_map": {"AutoConfig": "novel.Config", "AutoModel": "novel.Model"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(ModelUnavailableError, match="code from its own repository"):
        load(locate(str(folder)), "encoder", "cpu")


def test_weights_are_never_filled_in_at_random(tiny_classifier):
    with pytest.raises(InputError, match="no trained weights"):
        load(locate(str(tiny_classifier())), "causal", "cpu")


@pytest.mark.parametrize("device", ["gpu", "", "cuda:x", "cuda:99", None])
def test_a_bad_device(device):
    with pytest.raises(InputError, match="--device"):
        pick_device(device)


def test_auto_prefers_cuda_then_mps(monkeypatch):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    for cuda, mps, expected in [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]:
        monkeypatch.setattr("torch.cuda.is_available", lambda cuda=cuda: cuda)
        monkeypatch.setattr("torch.backends.mps.is_available", lambda mps=mps: mps)
        assert pick_device("auto") == expected


def test_a_dry_run_fetches_no_weights_and_a_run_then_does(hub, replies, tmp_path, monkeypatch):
    env, fetched = hub
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", env["HF_ENDPOINT"])
    files = env["HF_ENDPOINT"] + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", files)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    (tmp_path / "reply_base.txt").write_text("{{ message[:9] }}")  # the model reads only 16 tokens
    options = {"model": "lab/tiny", "max_new_tokens": 1, "prompts": tmp_path, "out": tmp_path / "out"}
    assert simulate(replies, dry_run=True, **options).prompt_tokens
    assert "tokenizer.json" in fetched and "model.safetensors" not in fetched
    with pytest.raises(InputError, match="no trained weights"):  # it is no generator
        simulate(replies, **options)
    assert fetched[-1] == "model.safetensors"
