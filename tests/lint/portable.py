"""usage: portable.py [TREE]

Fails on a call, header or path that only some systems have, outside libpack/os. `make cross` finds more, but takes
longer, and cannot see a path or a call that compiles everywhere and means something else.
"""
import re
import sys
from collections.abc import Iterator
from pathlib import Path

CALLS = r"""
    epoll_\w+ inotify_\w+ fanotify_\w+ signalfd timerfd_\w+ eventfd\w* pidfd_\w+ memfd_create kqueue kevent syscall
    sysctl prctl unshare setns gettid getauxval getdents\w* statx statfs fstatfs renameat2 syncfs sync_file_range
    fallocate copy_file_range sendfile splice close_range closefrom sched_[gs]etaffinity get_nprocs pthread_\w+_np
    malloc_trim mallopt mallinfo\w* mremap uselocale newlocale getpeereid [fl]?[gs]etxattr umount2?
    mempcpy rawmemchr tdestroy qsort_r strverscmp secure_getenv execvpe canonicalize_file_name get_current_dir_name
"""
NAMES = r"""
    O_TMPFILE O_PATH O_NOATIME AT_EMPTY_PATH F_\w+_SEALS F_OFD_\w+ SO_PEERCRED POLLRDHUP MADV_HUGEPAGE MAP_POPULATE
    CLOCK_\w+_COARSE CLOCK_BOOTTIME POSIX_SPAWN_SETSID program_invocation\w+ __linux__ __GLIBC__ __\w+BSD__ OS_LINUX
    PACK_PORTABLE
"""
HEADERS = r"linux/.* sys/(epoll|inotify|signalfd|timerfd|eventfd|syscall|prctl|vfs|sendfile|xattr)\.h malloc\.h"


def any_of(words: str) -> str:
    return "(?:" + "|".join(words.split()) + ")"


IN_CODE = re.compile(rf"(?<![\w.>]){any_of(CALLS)}(?=\s*\()|\b{any_of(NAMES)}\b|<{any_of(HEADERS)}>")
IN_TEXT = re.compile(r"(?<![\w.])/(?:proc|sys|dev/shm|dev/fd)\b")
COMMENT_OR_TEXT = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'""", re.DOTALL)


def findings(source: str) -> Iterator[tuple[int, str]]:
    """Each one's offset and text."""
    code = COMMENT_OR_TEXT.sub(lambda part: " " * len(part[0]), source)
    yield from ((found.start(), found[0]) for found in IN_CODE.finditer(code))
    for part in COMMENT_OR_TEXT.finditer(source):
        if part[0].startswith('"') and (path := IN_TEXT.search(part[0])):
            yield part.start(), path[0]


def main() -> int:
    top = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    status = 0
    for path in sorted(path for part in ("cli", "daemon", "libpack") for path in (top / part).rglob("*.[ch]")):
        if path.parent == top / "libpack/os":
            continue
        source = path.read_text(errors="replace")
        for offset, text in sorted(findings(source)):
            line = source.count("\n", 0, offset) + 1
            print(f"{path.relative_to(top)}:{line}: {text} differs between systems; put it behind libpack/os",
                  file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
