"""A host's side of a view, through tests/drivers/view_shell.c, and packs in forms that ws.pack() will not write."""
import random
import struct
import zlib
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, ZIP_STORED

from harness import BUILD, zip_bytes

NOT_FOUND, USAGE, REFUSED, IO, STALE, DAMAGED = 1, 2, 3, 4, 5, 6
WINNERS, LITERAL = 1, 2
FORMS = ["folder", "zip", "stored", "stored in zip", "zip in zip", "folder in zip", "zip in stored in zip"]


class ViewError(Exception):
    def __init__(self, code, message):
        super().__init__(message)
        self.code, self.message = code, message


class Host:
    """Starts with a view in slot 0."""

    def __init__(self, ws, program=BUILD / "tests/view_shell", **options):
        self.process = ws.start(program, encoding=None, **options)
        self.ask("acquire")

    def ask(self, *words):
        """Rows as tuples; bytes as they are."""
        self.process.stdin.write("\t".join(map(str, words)).encode() + b"\n")
        self.process.stdin.flush()
        self.rows = []
        while (line := self.process.stdout.readline().decode()) != "ok\n":
            assert line, self.process.stderr.read()
            if line.startswith("error "):
                _, code, message = line[:-1].split(" ", 2)
                raise ViewError(int(code), unquote(message))
            if line.startswith("bytes "):
                self.rows.append(self.process.stdout.read(int(line.split()[1])))
            else:
                self.rows.append(tuple(map(unquote, line[:-1].split("\t"))))
        return self.rows

    def one(self, *words):
        rows = self.ask(*words)
        assert len(rows) <= 1
        return rows[0] if rows else None

    def column(self, *words):
        return [row[0] for row in self.ask(*words)]

    def refusal(self, *words):
        try:
            self.ask(*words)
        except ViewError as error:
            return error
        raise AssertionError(f"{words} gave {self.rows}")

    def finish(self):
        """Ends it in good order, so that a leak is reported."""
        self.process.stdin.close()
        assert self.process.wait() == 0


def put(ws, form, files):
    """Writes the pack t.a in one of FORMS."""
    if form == "folder":
        ws.pack("t.a", files=files)
        return
    content = zip_bytes(files, ZIP_STORED if form == "stored" else ZIP_DEFLATED)
    if form == "folder in zip":
        content = zip_bytes({f"a.pack/{name}": data for name, data in files.items()})
    elif form == "zip in stored in zip":
        for name, compression in ("y/t.a.pack", ZIP_DEFLATED), ("x/v.pack", ZIP_STORED), ("u.pack", ZIP_DEFLATED):
            content = zip_bytes({name: content}, compression)
    elif form.endswith(" in zip"):
        content = zip_bytes({"a.pack": content}, ZIP_STORED if form == "stored in zip" else ZIP_DEFLATED)
    (ws.root / ("t.pack" if " in " in form else "t.a.pack")).write_bytes(content)


def compressible(size, seed=1):
    rng = random.Random(seed)
    return b"".join(rng.randbytes(3) * rng.randint(1, 9) for _ in range(size // 8))[:size]


def unicode_path(name, text, crc=None):
    """The extra field that gives the entry `name` in UTF-8."""
    field = b"\1" + struct.pack("<I", crc or zlib.crc32(name)) + text.encode()
    return struct.pack("<HH", 0x7075, len(field)) + field


def deflate(data):
    packer = zlib.compressobj(wbits=-15)
    return packer.compress(data) + packer.flush()


def entry(name, data=b"", **changes):
    """For raw_zip(). `changes` override what would be true: method, flags, crc, size, packed, mode, extra."""
    data = data.encode() if isinstance(data, str) else data
    method = changes.get("method", 8)
    fields = {"name": name.encode() if isinstance(name, str) else name, "method": method, "flags": 0,
              "crc": zlib.crc32(data), "size": len(data), "mode": 0o100644, "extra": b"", **changes}
    if "packed" not in fields:
        fields["packed"] = deflate(data) if method else data
    return fields


def raw_zip(*entries, comment=b""):
    """An entry with `same_as`, an index, has no data of its own but points at another's."""
    body, directory, offsets = bytearray(), bytearray(), []
    for item in entries:
        common = struct.pack("<HHHHHIIIHH", 20, item["flags"], item["method"], 0, 33, item["crc"],
                             len(item["packed"]), item["size"], len(item["name"]), len(item["extra"]))
        offsets.append(offsets[item["same_as"]] if "same_as" in item else len(body))
        if "same_as" not in item:
            body += b"PK\3\4" + common + item["name"] + item["extra"] + item["packed"]
        directory += (b"PK\1\2\x14\3" + common + struct.pack("<HHHII", 0, 0, 0, item["mode"] << 16, offsets[-1])
                      + item["name"] + item["extra"])
    count = len(entries) & 0xffff
    end = struct.pack("<4sHHHHIIH", b"PK\5\6", 0, 0, count, count, len(directory), len(body), len(comment))
    return bytes(body + directory + end + comment)
