"""Pinned files from the Hugging Face hub, kept in its cache."""

import hashlib
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from foveate.errors import FoveateError

LOCAL_COPIES = "FOVEATE_WEIGHTS"


class HubFile(NamedTuple):
    repository: str
    revision: str
    name: str
    sha256: str

    def fetch(self, backbone: str) -> Path:
        """The checked file. One process downloads it, in one attempt, from where the last one stopped."""
        from filelock import FileLock
        from huggingface_hub.constants import HF_HUB_CACHE

        folder = Path(HF_HUB_CACHE, f"models--{self.repository.replace('/', '--')}")
        path = folder / "snapshots" / self.revision / self.name
        if not path.exists():
            partial = folder / "blobs" / f"{self.sha256}.partial"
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
        with partial.open("ab") as file:
            file.writelines(self._read(file.tell()))
            file.flush()
            os.fsync(file.fileno())
        if sha256_of(partial) != self.sha256:
            partial.unlink()
            raise ValueError("they arrived damaged")

    def _read(self, start: int) -> Iterator[bytes]:
        from huggingface_hub import constants, get_session, hf_hub_url
        from huggingface_hub.utils import build_hf_headers, tqdm  # type: ignore[attr-defined]

        url = hf_hub_url(self.repository, self.name, revision=self.revision)
        headers = build_hf_headers() | {"Range": f"bytes={start}-", "Accept-Encoding": "identity"}
        timeout = constants.HF_HUB_DOWNLOAD_TIMEOUT
        with get_session().stream("GET", url, headers=headers, timeout=timeout) as response:
            if response.status_code == 416:  # nothing was left
                return
            if not response.is_success:
                raise ConnectionError(f"HTTP status {response.status_code}")
            at = start if response.status_code == 206 else 0  # a mirror may ignore the range
            size = int(response.headers.get("Content-Length", 0))
            with tqdm(desc="Downloading", total=size, unit="B", unit_scale=True, disable=None) as bar:  # type: ignore[no-untyped-call]
                for chunk in response.iter_bytes():
                    yield chunk[max(0, start - at) :]
                    at += len(chunk)
                    bar.update(len(chunk))


def sha256_of(file: Path) -> str:
    status = file.stat()
    return _hash_once(file, status.st_size, status.st_mtime_ns)


@cache
def _hash_once(file: Path, *_version: int) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
