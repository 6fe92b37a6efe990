"""A publisher and a player, for the scenarios of repositories."""
import gzip
import hashlib
import re
import shutil

from authoring import picture
from harness import write_files, zip_bytes


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def new_key(ws, name):
    """Gives its fingerprint."""
    if not (ws.top / name).exists():
        ws.execute("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", name)
    return ws.execute("ssh-keygen", "-l", "-f", f"{name}.pub").stdout.split()[1]


def forget(ws):
    """Makes it a bare machine again, but for packd.conf."""
    ws.run("unload", "--all")
    for folder in (ws.root / "fetched", ws.top / "user", ws.home / "repositories"):
        shutil.rmtree(folder, ignore_errors=True)


def fetched(ws):
    return sorted(path.name for path in ws.root.glob("fetched/[!.]*"))


def loaded(ws):
    return ws.lines("order", "--format", "{id} {version}")


def refused(ws, *args, status=3, **options):
    """Runs a command that has to fail and change nothing. Gives its message."""
    before = picture(ws.root), ws.order()
    message = ws.run(*args, status=status, **options).stderr
    assert (picture(ws.root), ws.order()) == before
    return message


class Site:
    """A repository in ws.top/NAME, or at `place`."""

    def __init__(self, ws, name="site", key="key", place=None):
        self.ws, self.name, self.key, self.path = ws, name, key, ws.top / name
        self.place, self.trust = place or name, new_key(ws, key)
        assert ws.lines("repo", "init", self.place, "--sign", key) == [self.trust]

    def run(self, *args, key=None, **options):
        return self.ws.run(*args, "--to", self.place, "--sign", key or self.key, **options)

    def keys(self, *args, key=None, **options):
        return self.ws.run("repo", "keys", self.place, "--sign", key or self.key, *args, **options)

    def file(self, name, info="", files=None):
        """Writes a ZIP to publish. NAME is ID_VERSION."""
        path = self.ws.top / f"{self.name}-in/{name}.pack"
        text = f"title: Pack {name}\nversion: {name.rpartition('_')[2]}\nlicense: MIT\ntags: test\n{info}"
        write_files(path.parent, {path.name: zip_bytes({"Info": text, "x": f"{self.name} {name}", **(files or {})})})
        return path

    def publish(self, packs, **options):
        """`packs` is {ID_VERSION: more of its Info, or that and its files}."""
        return self.run("publish", *(self.file(name, *([rest] if isinstance(rest, str) else rest))
                                     for name, rest in packs.items()), **options)

    def block(self, *urls, name=None, more=""):
        quoted = ", ".join(f'"{url}"' for url in urls or [self.path])
        return f'repository {name or self.name} {{\n url <{quoted}>\n trust = "{self.trust}"\n {more}\n}}\n'

    def copy(self, name):
        shutil.rmtree(self.ws.top / name, ignore_errors=True)
        return shutil.copytree(self.path, self.ws.top / name)

    def restore(self, copy):
        shutil.rmtree(self.path)
        shutil.copytree(copy, self.path)

    def head_text(self):
        return (self.path / "head").read_text().split("-----END SSH SIGNATURE-----\n")[1]

    def index_path(self):
        return self.path / "index" / (re.search("index-sha256: (.*)", self.head_text())[1] + ".gz")

    def index(self):
        return gzip.decompress(self.index_path().read_bytes()).decode()

    def pack_path(self, name, suffix=".pack"):
        return self.path / "packs" / (sha256((self.ws.top / f"{self.name}-in/{name}.pack").read_bytes()) + suffix)

    def sign(self, name, text, key=None, namespace="packd-head"):
        """Writes a signed file without packctl."""
        signature = self.ws.execute("ssh-keygen", "-Y", "sign", "-f", key or self.key, "-n", namespace, input=text)
        (self.path / name).write_text(signature.stdout + text)

    def sign_head(self, key=None, **values):
        text = self.head_text()
        for name, value in values.items():
            name = name.replace("_", "-")
            text = re.sub(f"(?m)^{name}: .*\n", "", text) + f"{name}: {value}\n"
        self.sign("head", text, key)

    def sign_index(self, data, serial=99):
        (self.path / f"index/{sha256(data)}.gz").write_bytes(data)
        self.sign_head(index_sha256=sha256(data), index_size=len(data), serial=serial)
