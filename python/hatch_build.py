"""Builds the command with Go, for the platform of GOOS and GOARCH, and puts it in the wheel."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The command is linked statically, so one wheel serves glibc and musl. The macOS version is the oldest that Go supports.
TAGS = {
    "linux/amd64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}


class Hook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if shutil.which("go") is None:
            raise RuntimeError("building evalgpu from its source needs Go (https://go.dev/dl); install that, or install a wheel")
        self._stage = tempfile.TemporaryDirectory()
        folder = Path(self.root, "python", "evalgpu", "bin") if version == "editable" else Path(self._stage.name)
        build = ["go", "build", "-buildvcs=auto", "-trimpath", "-ldflags=-s", "-o", f"{folder}{os.sep}", "./cmd/evalgpu"]
        subprocess.run(build, cwd=self.root, env={**os.environ, "CGO_ENABLED": "0"}, check=True)
        if version == "editable":
            return
        platform = "/".join(subprocess.check_output(["go", "env", "GOOS", "GOARCH"], cwd=self.root, text=True).split())
        build_data["force_include"][str(folder)] = "evalgpu/bin"
        build_data["pure_python"] = False
        build_data.update({"tag": f"py3-none-{TAGS[platform]}"} if platform in TAGS else {"infer_tag": True})
