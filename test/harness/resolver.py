"""Makes a program find every host name at one address and port, through resolver.c."""

import subprocess
from collections.abc import Mapping
from pathlib import Path

SOURCE = Path(__file__).with_suffix(".c")


def added_to(env: Mapping[str, str], folder: Path, ip: str, port: int) -> dict[str, str]:
    """The environment, with this library before any that it preloads. It is built in the folder, once."""
    library = folder / "resolver.so"
    if not library.exists():
        subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", SOURCE, "-o", library], check=True)
    preload = f"{library} {env.get('LD_PRELOAD', '')}"
    return {**env, "LD_PRELOAD": preload, "SERVICE_NETWORK_IP": ip, "SERVICE_NETWORK_PORT": str(port)}
