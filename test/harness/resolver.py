"""Makes a program find every host name at one address and port, through resolver.c."""

import subprocess
from pathlib import Path

SOURCE = Path(__file__).with_suffix(".c")


def environment(folder: Path, ip: str, port: int) -> dict[str, str]:
    """The library is built in the folder, once."""
    library = folder / "resolver.so"
    if not library.exists():
        subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", SOURCE, "-o", library], check=True)
    return {"LD_PRELOAD": str(library), "SERVICE_NETWORK_IP": ip, "SERVICE_NETWORK_PORT": str(port)}
