import hashlib
import os
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.numpy
from commands import QUICK, command, heed_ctrl_c

from foveate.networks.backbones import find_backbone

CONTENT = bytes(range(256)) * 4096


@pytest.fixture
def hub():
    """A stand-in for the model hub on loopback. It serves `content`, if any, up to the byte `cut`."""
    hub = SimpleNamespace(requests=[], content=None, cut=None, ranges=True, status=404)
    hub.asked, hub.hang_up = threading.Event(), threading.Event()
    hub.hang_up.set()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            hub.requests.append(self.headers["Range"])
            if hub.content is None:
                return self.send_error(hub.status)
            first, last = self.headers["Range"].removeprefix("bytes=").split("-") if hub.ranges else (0, "")
            body = hub.content[int(first) : int(last) + 1 if last else None]
            self.send_response(206 if hub.ranges else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: hub.cut])
            hub.asked.set()
            hub.hang_up.wait()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        hub.env = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}"}
        yield hub
        hub.hang_up.set()
        server.shutdown()


def fetching(hub, folder, content=CONTENT, prefix="", **env):
    """A process that fetches `content` and prints where it is."""
    file = "a/b", "0" * 40, "model.safetensors", hashlib.sha256(content).hexdigest(), prefix
    script = f"from foveate.networks.hub import HubFile; print(HubFile{file}.fetch('b'), end='')"
    env = os.environ | hub.env | empty_caches(folder) | env
    return subprocess.Popen([sys.executable, "-c", script], env=env, text=True, stdout=-1, stderr=-1)


def empty_caches(folder):
    return {name: str(folder / name) for name in ("HF_HOME", "HF_HUB_CACHE", "HF_ASSETS_CACHE")}


def test_cached_weights_need_no_request_even_to_build_the_graph(cli, shapes, tmp_path, hub):
    find_backbone().weights()
    environment = hub.env | {"HF_ASSETS_CACHE": str(tmp_path / "graphs")}
    cli("train", shapes, "-o", tmp_path / "model", *QUICK, env=environment)
    expected = cli("predict", tmp_path / "model", shapes, env=environment).stdout
    (graph,) = tmp_path.glob("graphs/*/dinov2*")
    with graph.open("r+b") as file:
        file.seek(10**7)
        file.write(bytes(1000))
    assert cli("predict", tmp_path / "model", shapes, env=environment).stdout == expected
    assert not hub.requests


def test_telemetry_is_off_before_onnx_runtime_is_imported(model_file, labelled):
    script = f"""
import os, sys, foveate
seen = []
sys.addaudithook(lambda event, args: event == "import" and args[0] == "onnxruntime"
                 and seen.append(os.environ.get("ORT_DISABLE_TELEMETRY")))
foveate.load({str(model_file)!r}).predict([{str(labelled[0][0])!r}])
assert set(seen) == {{"1"}}, seen
"""
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.run([sys.executable, "-c", script], env=environment).returncode == 0


def test_missing_weights_get_one_line_with_the_ways_out(cli, shapes, model_file, tmp_path, hub):
    environment = hub.env | empty_caches(tmp_path)
    for words in (("train", shapes, "-o", tmp_path / "model"), ("predict", model_file, shapes)):
        done = cli(*words, status=1, env=environment)
        assert done.stderr.count("\n") == 1 and not done.stdout
        assert all(way in done.stderr for way in ("facebook/dinov2-small", "FOVEATE_WEIGHTS", "fisher"))
    hub.requests.clear()
    cli("train", shapes, "-o", tmp_path / "model", "--method", "fisher", env=environment)
    assert not hub.requests


def test_a_failing_hub_is_asked_once(cli, shapes, quick_model, tmp_path, hub):
    hub.status = 503
    for words in (("train", shapes, "-o", tmp_path / "model"), ("predict", quick_model, shapes)):
        assert "503" in cli(*words, "--jobs", 4, status=1, env=hub.env | empty_caches(tmp_path)).stderr
    assert len(hub.requests) == 2


def test_offline_mode_makes_no_request(tmp_path, hub):
    assert "offline" in fetching(hub, tmp_path, HF_HUB_OFFLINE="1").communicate()[1] and not hub.requests


def test_ctrl_c_stops_a_download(shapes, tmp_path, hub):
    hub.content, hub.cut = CONTENT, 1000
    hub.hang_up.clear()
    words, env = command("train", shapes, "-o", tmp_path / "model", *QUICK), hub.env | empty_caches(tmp_path)
    with subprocess.Popen(
        words, env=os.environ | env, text=True, stderr=-1, preexec_fn=heed_ctrl_c
    ) as process:
        assert hub.asked.wait(120)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1] and process.returncode == 130
    assert not list(tmp_path.rglob("model*.safetensors"))


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_download_goes_on_quietly_and_once_for_two_processes(tmp_path, hub, ranges):
    hub.content, hub.cut, hub.ranges = CONTENT, 300_000, ranges
    assert "cannot download" in fetching(hub, tmp_path).communicate()[1]
    hub.cut = None
    for process in [fetching(hub, tmp_path) for _ in range(2)]:
        path, messages = process.communicate()
        assert Path(path).read_bytes() == CONTENT and not messages
    assert hub.requests == ["bytes=0-", "bytes=300000-"]


@pytest.mark.parametrize("ranges", [True, False])
def test_one_side_of_a_file_is_downloaded_alone(tmp_path, hub, ranges):
    tensors = {f"{side}.weight": np.arange(9000, dtype=np.float32) + n for n, side in enumerate("abc")}
    header = b'{"b.weight": {"data_offsets": [0, 36000], "dtype": "F32", "shape": [9000]}}'.ljust(80)
    part = len(header).to_bytes(8, "little") + header + tensors["b.weight"].tobytes()
    hub.content, hub.ranges, hub.cut = safetensors.numpy.save(tensors), ranges, 1000
    assert "cannot download" in fetching(hub, tmp_path, part, "b.").communicate()[1]
    hub.cut = None
    found = safetensors.numpy.load_file(fetching(hub, tmp_path, part, "b.").communicate()[0])
    np.testing.assert_equal(found, {"b.weight": tensors["b.weight"]})
    end = len(hub.content) - 36000
    assert hub.requests[-1] == f"bytes={end - 36000 + 1000 * ranges}-{end - 1}"


def test_wrong_bytes_are_not_kept(tmp_path, hub):
    hub.content = CONTENT[::-1]
    assert "arrived damaged" in fetching(hub, tmp_path).communicate()[1]
    hub.content = CONTENT
    assert Path(fetching(hub, tmp_path).communicate()[0]).read_bytes() == CONTENT


def test_a_local_copy_serves_in_place_of_the_hub(cli, shapes, model_file, tmp_path, hub):
    folder = tmp_path / "weights/dinov2-small"
    folder.mkdir(parents=True)
    (folder / "model.safetensors").symlink_to(find_backbone().weights())
    environment = hub.env | empty_caches(tmp_path / "a") | {"FOVEATE_WEIGHTS": str(folder.parent)}
    assert (
        cli("predict", model_file, shapes, env=environment).stdout
        == cli("predict", model_file, shapes).stdout
    )
    cli(
        "train",
        shapes,
        "-o",
        tmp_path / "model",
        *QUICK,
        "--backbone",
        folder,
        env=hub.env | empty_caches(tmp_path / "b"),
    )
    (folder / "model.safetensors").unlink()
    (folder / "model.safetensors").write_text("other weights")
    done = cli("predict", tmp_path / "model", shapes, status=1, env=hub.env | empty_caches(tmp_path / "c"))
    assert "not the ones that the model was trained with" in done.stderr and not hub.requests
