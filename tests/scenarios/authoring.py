"""What the tests of new, build, install and remove share."""
import io
import os
import random
import tarfile
import zipfile
from pathlib import Path

from harness import PORTABLE

INFO = "title: A pack\nversion: 1.2\nlicense: MIT\ntags: test\n"


def noise(size, seed=1):
    return random.Random(seed).randbytes(size)


def tar_bytes(files, compression="", **options):
    """A tar of {name: text, bytes, or (type, link target)}."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=f"w:{compression}", **options) as archive:
        for name, content in files.items():
            entry, data = tarfile.TarInfo(name), b""
            if isinstance(content, tuple):
                entry.type, entry.linkname = content
            else:
                data = content.encode() if isinstance(content, str) else content
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return out.getvalue()


def save(ws, name, content):
    """Writes a file outside the root, and gives its path."""
    path = ws.top / "in" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def picture(top):
    """Everything under a folder, hidden names too: {path: its bytes, or None for a folder}."""
    return {str(Path(folder, name).relative_to(top)): Path(folder, name).read_bytes() if name in files else None
            for folder, folders, files in os.walk(top) for name in folders + files}


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1:]


def unzipped(path):
    """The files of a ZIP."""
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}


def follow_advice(ws, message, **options):
    """Runs the last `try:` line."""
    return ws.execute("sh", "-ec", message.rsplit("try: ", 1)[1].splitlines()[0], **options)


def lasting_picture(top):
    """Without the hidden files in which a portable build stages. After a fault they stay until the next install."""
    return {path: data for path, data in picture(top).items() if not (PORTABLE and path.startswith(".packd-"))}


def ids(ws, *options):
    return [row[0] for row in ws.rows(*options, "list")]
