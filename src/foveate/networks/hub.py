"""Pinned files from the Hugging Face hub, kept in its cache."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from foveate.errors import FoveateError
from foveate.networks.assets import cached
from foveate.runtime.files import file_sha256, short_hash

LOCAL_COPIES = "FOVEATE_WEIGHTS"
_LARGEST_HEADER = 2**24


class HubFile(NamedTuple):
    repository: str
    revision: str
    name: str
    sha256: str
    prefix: str = ""
    """Take only the tensors whose names start with this. `sha256` is then of the file that they make."""

    @property
    def path(self) -> Path:
        from huggingface_hub.constants import HF_HUB_CACHE

        folder = Path(HF_HUB_CACHE, f"models--{self.repository.replace('/', '--')}")
        return folder / "snapshots" / self.revision / f"{self.prefix}{self.name}"

    def fetch(self, backbone: str) -> Path:
        """The checked file. One process downloads it, in one attempt, from where the last one stopped."""
        from filelock import FileLock

        path = self.path
        if not path.exists():
            partial = path.parents[2] / "blobs" / f"{self.sha256}.partial"
            try:
                for parent in (path.parent, partial.parent):
                    parent.mkdir(parents=True, exist_ok=True)
                with FileLock(partial.with_suffix(".lock")):
                    if not path.exists():
                        self._download(partial)
                        partial.replace(path)
            except Exception as error:  # the type depends on the hub client's HTTP library
                cause = str(error).partition("\n")[0] or type(error).__name__
                raise FoveateError(
                    f"cannot download the weights of {backbone} from huggingface.co/{self.repository} "
                    f"({cause}); go online, or set {LOCAL_COPIES} to a folder that holds "
                    f"{backbone}/{self.name}, or train with --method fisher, which needs none"
                ) from error
        if sha256_of(path) != self.sha256:
            raise FoveateError(f"the weights in {path.resolve()} are damaged; delete them and try again")
        return path

    def _download(self, partial: Path) -> None:
        header, start, stop = self._part() if self.prefix else (b"", 0, None)
        with partial.open("ab") as file:
            file.write(header[file.tell() :])
            file.writelines(self._read(start + file.tell() - len(header), stop))
            file.flush()
            os.fsync(file.fileno())
        if sha256_of(partial) != self.sha256:
            partial.unlink()
            raise ValueError("they arrived damaged")

    def _part(self) -> tuple[bytes, int, int]:
        """A safetensors header for the tensors with the prefix, and where their bytes lie on the hub."""
        data = 8 + int.from_bytes(b"".join(self._read(0, 8)), "little")
        entries = json.loads(b"".join(self._read(8, min(data, _LARGEST_HEADER))))
        entries = {name: entry for name, entry in entries.items() if name.startswith(self.prefix)}
        offsets = [offset for entry in entries.values() for offset in entry["data_offsets"]]
        for entry in entries.values():
            entry["data_offsets"] = [offset - min(offsets) for offset in entry["data_offsets"]]
        text = json.dumps(entries, sort_keys=True).encode()
        text += b" " * (-len(text) % 8)
        return len(text).to_bytes(8, "little") + text, data + min(offsets), data + max(offsets)

    def _read(self, start: int, stop: int | None) -> Iterator[bytes]:
        from huggingface_hub import constants, get_session, hf_hub_url
        from huggingface_hub.utils import build_hf_headers, tqdm  # type: ignore[attr-defined]

        url = hf_hub_url(self.repository, self.name, revision=self.revision)
        headers = build_hf_headers() | {
            "Range": f"bytes={start}-{stop - 1 if stop else ''}",
            "Accept-Encoding": "identity",
        }
        timeout = constants.HF_HUB_DOWNLOAD_TIMEOUT
        with get_session().stream("GET", url, headers=headers, timeout=timeout) as response:
            if response.status_code == 416:  # nothing was left
                return
            if not response.is_success:
                raise ConnectionError(f"HTTP status {response.status_code}")
            at = start if response.status_code == 206 else 0  # a mirror may ignore the range
            size = int(response.headers.get("Content-Length", 0))
            with tqdm(
                desc="Downloading", total=size, unit="B", unit_scale=True, delay=1, disable=None
            ) as bar:  # type: ignore[no-untyped-call]
                for chunk in response.iter_bytes():
                    yield chunk[max(0, start - at) : stop and stop - at]
                    at += len(chunk)
                    bar.update(len(chunk))
                    if stop and at >= stop:
                        return


def sha256_of(file: Path) -> str:
    """Remembered between runs while the file is unchanged, since a gigabyte takes seconds."""

    status = file.stat()
    version = short_hash(f"{file.resolve()} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}")
    return str(cached(f"hash-{version}", lambda: {"sha256": np.array(file_sha256(file))})["sha256"])
