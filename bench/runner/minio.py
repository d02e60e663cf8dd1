"""A MinIO server on loopback, for the `files` scenario and for the tests of files."""

import http.client
import random
import subprocess
import time
from pathlib import Path
from typing import Self

from deploy.lab.cluster import find_minio

from .errors import require
from .lineup import is_free

HOST = "127.0.0.1"
# Below those that the system gives to connections, or one could take it while MinIO starts.
PORTS = range(31000, 32700)
ACCESS_KEY = "waybill"
SECRET_KEY = "a/secret+of=MinIO"
START_TIMEOUT_S = 60
# It calls nobody, and does not size its buffers by the machine's memory.
SETTINGS = {
    "MINIO_UPDATE": "off",
    "MINIO_CALLHOME_ENABLE": "off",
    "MINIO_BROWSER": "off",
    "MINIO_CI_CD": "on",
    "MINIO_ROOT_USER": ACCESS_KEY,
    "MINIO_ROOT_PASSWORD": SECRET_KEY,
}


def executable() -> Path:
    path = find_minio()
    require(path.is_file(), f"{path} is missing: run ./dev test, or set MINIO")
    return path


class Minio:
    """It runs during a `with` block, and starts with one empty bucket."""

    def __init__(self, folder: Path, bucket: str, **settings: str) -> None:
        (folder / "data" / bucket).mkdir(parents=True)
        self._folder = folder
        self._settings = SETTINGS | {"HOME": str(folder)} | settings
        self.bucket = bucket
        self.port = next(filter(is_free, random.sample(PORTS, len(PORTS))))
        self.url = f"http://{HOST}:{self.port}"

    def __enter__(self) -> Self:
        log = self._folder / "minio.log"
        command = [str(executable()), "server", "--address", f"{HOST}:{self.port}", "data"]
        with log.open("wb") as output:
            self._process = subprocess.Popen(
                command, cwd=self._folder, env=self._settings, stdout=output, stderr=output
            )
        deadline = time.monotonic() + START_TIMEOUT_S
        try:
            while not self._is_ready():
                waiting = self._process.poll() is None and time.monotonic() < deadline
                require(waiting, f"MinIO did not start; its output is in {log}")
                time.sleep(0.02)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()

    def place(self) -> dict[str, str]:
        """The `s3` of a bucket's definition."""
        keys = {"access_key": ACCESS_KEY, "secret_key": SECRET_KEY}
        return {"endpoint": self.url, "bucket": self.bucket} | keys

    def _is_ready(self) -> bool:
        connection = http.client.HTTPConnection(HOST, self.port, START_TIMEOUT_S)
        try:
            connection.request("GET", "/minio/health/cluster")
            return connection.getresponse().status == 200
        except (OSError, http.client.HTTPException):
            return False
        finally:
            connection.close()
