import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from foveate.networks.backbones import find_backbone

DEEP = ("--method", "deep", "--filter", "none", "--set", "tokens=36")


@pytest.fixture
def hub():
    """A stand-in for the model hub on loopback, which has nothing and records what it is asked."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}"}, requests
        server.shutdown()


def empty_caches(folder):
    return {name: str(folder / name) for name in ("HF_HOME", "HF_HUB_CACHE", "HF_ASSETS_CACHE")}


def test_cached_weights_need_no_request_even_to_build_the_graph(cli, shapes, tmp_path, hub):
    find_backbone().weights()
    environment, requests = hub
    environment |= {"HF_ASSETS_CACHE": str(tmp_path / "graphs")}
    cli("train", shapes, "-o", tmp_path / "model", *DEEP, env=environment)
    expected = cli("predict", tmp_path / "model", shapes, env=environment).stdout
    (graph,) = tmp_path.glob("graphs/*/dinov2*")
    with graph.open("r+b") as file:
        file.seek(10**7)
        file.write(bytes(1000))
    assert cli("predict", tmp_path / "model", shapes, env=environment).stdout == expected
    assert not requests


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
    environment = hub[0] | empty_caches(tmp_path)
    for words in (("train", shapes, "-o", tmp_path / "model"), ("predict", model_file, shapes)):
        done = cli(*words, status=1, env=environment)
        assert done.stderr.count("\n") == 1 and not done.stdout
        assert all(way in done.stderr for way in ("facebook/dinov2-small", "FOVEATE_WEIGHTS", "fisher"))
    hub[1].clear()
    cli("train", shapes, "-o", tmp_path / "model", "--method", "fisher", env=environment)
    assert not hub[1]


def test_a_local_copy_serves_in_place_of_the_hub(cli, shapes, model_file, tmp_path, hub):
    folder = tmp_path / "weights/dinov2-small"
    folder.mkdir(parents=True)
    (folder / "model.safetensors").symlink_to(find_backbone().weights())
    environment = hub[0] | empty_caches(tmp_path / "a") | {"FOVEATE_WEIGHTS": str(folder.parent)}
    assert (
        cli("predict", model_file, shapes, env=environment).stdout
        == cli("predict", model_file, shapes).stdout
    )
    cli(
        "train",
        shapes,
        "-o",
        tmp_path / "model",
        *DEEP,
        "--backbone",
        folder,
        env=hub[0] | empty_caches(tmp_path / "b"),
    )
    (folder / "model.safetensors").unlink()
    (folder / "model.safetensors").write_text("other weights")
    done = cli("predict", tmp_path / "model", shapes, status=1, env=hub[0] | empty_caches(tmp_path / "c"))
    assert "not the ones that the model was trained with" in done.stderr and not hub[1]
