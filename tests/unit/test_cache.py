"""The disk cache, over a compiler that only counts its runs."""

import errno
import os
from pathlib import Path

import pytest

from gpuabstract.compiler import Compiler, Image, image
from gpuabstract.compiler.cache import compile_cached
from gpuabstract.compiler.requests import make_request

SIZE = 10_000  # of each binary


class Counting(Compiler):
    def __init__(self):
        self.runs = 0
        self.version = "1"
        self.while_compiling = lambda: None

    def identity(self):
        return self.version

    def compile(self, request):
        self.runs += 1
        self.while_compiling()
        return Image("test", request.architecture, request.text.encode().ljust(SIZE), ())

    def hits(self, source="source", architecture="a", **keywords):
        """Compile through the cache, and tell whether that had the image."""
        runs, request = self.runs, make_request(source, "test", architecture, **keywords)
        assert compile_cached(self, request).binary == request.text.encode().ljust(SIZE)
        return self.runs == runs


@pytest.fixture
def folder(tmp_path, monkeypatch, clean_environment):
    monkeypatch.setenv("GPUABSTRACT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "cache"


@pytest.fixture
def compiler(folder):
    return Counting()


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text.encode())


def test_a_hit_starts_no_compiler(python, folder):
    program = """
        import sys, gpuabstract as gpu
        started = []
        sys.addaudithook(lambda event, args: event == "subprocess.Popen" and started.append(args))
        image = gpu.compile("__global__ void k() {}", "host")
        print(bool(started), len(image))
    """
    miss, hit = (python(program, GPUABSTRACT_CACHE_DIR=folder).stdout.split() for _ in range(2))
    assert (miss[0], hit) == ("True", ["False", miss[1]])


@pytest.mark.parametrize(
    "change",
    [
        {"source": "other"},
        {"architecture": "b"},
        {"names": ["k<int>"]},
        {"defines": {"N": 1}},
        {"include_dirs": ["headers"]},
        {"options": ["-O1"]},
    ],
    ids=lambda change: next(iter(change)),
)
def test_the_key_covers_the_request(compiler, change):
    assert [compiler.hits(**keywords) for keywords in ({}, change, {}, change)] == [False, False, True, True]


def test_the_key_covers_the_compiler_and_the_release(compiler, monkeypatch):
    compiler.hits()
    compiler.version = "2"
    assert not compiler.hits()
    monkeypatch.setattr("gpuabstract.compiler.cache_key.VERSION", "1000.0")
    assert not compiler.hits()
    assert compiler.hits()


def test_the_key_covers_a_backends_own_headers(python, tmp_path):
    program = """
        from pathlib import Path
        from gpuabstract.compiler import Request
        from gpuabstract.compiler.cache_key import cache_key
        from gpuabstract.plugin import discovery
        compiler = discovery.platform("host").compiler()
        compiler.headers = Path("prelude")
        print(cache_key(compiler, Request("", "", ""), []))
    """
    write(tmp_path / "prelude/inner/a.h", "1")
    before = python(program).stdout
    write(tmp_path / "prelude/inner/a.h", "12")
    assert python(program).stdout != before


@pytest.mark.parametrize(
    ("source", "keywords"),
    [
        ('#include "dir/a.h"', {}),
        ("  #  include <a.h>", {"include_dirs": ["dir"]}),
        ("#include <a.h>", {"options": ["-Idir"]}),
        ("#include <a.h>", {"options": ["-I", "dir"]}),
        ("#include <a.h>", {"options": ["--include-path=dir"]}),
        ("#include <a.h>", {"options": ["-O3 -I dir"]}),
        ("#include <a.h>", {"options": ["--system-include", "dir"]}),
        ("", {"options": ["-O3 -include dir/a.h"]}),
        ('#inc\\\nlude "dir/a.h"', {}),
        ('#if 0\n#else\n#include "dir/a.h"\n#endif', {}),
        (Path("dir/kernel.cu"), {}),
    ],
)
def test_the_key_covers_headers_and_what_they_include(compiler, source, keywords):
    write("dir/kernel.cu", '#include "a.h"')
    write("dir/a.h", '#include "a.h"\r\n#include \\\r\n"inner/é b.h"\r\n')
    write("dir/inner/é b.h", "1")
    assert [compiler.hits(source, **keywords) for _ in range(2)] == [False, True]
    status = os.stat("dir/inner/é b.h")
    write("dir/inner/é b.h", "2")
    os.utime("dir/inner/é b.h", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert not compiler.hits(source, **keywords)


def test_the_key_covers_headers_that_the_environment_leads_to(compiler, monkeypatch):
    for name in "ab":
        write(f"{name}/a.h", name)
        monkeypatch.setenv("CPATH", name)
        assert [compiler.hits("#include <a.h>") for _ in range(2)] == [False, True]


@pytest.mark.parametrize("source", ["#include <a.h>", "#if __has_include(<a.h>)\n#endif"])
def test_a_header_that_appears_is_a_miss(compiler, source):
    compiler.hits(source, include_dirs=["first"])
    write("first/a.h", "")
    assert not compiler.hits(source, include_dirs=["first"])


@pytest.mark.parametrize(
    ("source", "options"),
    [("#include NAME", []), ('# /**/ include "a.h"', []), ("", ["-imacros", "a.h"]), ("", ["@flags"])],
)
def test_what_may_read_files_that_cannot_be_told_is_not_cached(compiler, source, options):
    assert not any(compiler.hits(source, options=options) for _ in range(2))


def test_a_header_that_is_edited_during_the_build_is_not_cached(compiler, folder):
    write("a.h", "1")
    compiler.while_compiling = lambda: write("a.h", "2")
    compiler.hits('#include "a.h"')
    assert not any(folder.iterdir())


def test_the_size_is_bounded_by_dropping_what_was_used_longest_ago(compiler, folder, monkeypatch):
    monkeypatch.setenv("GPUABSTRACT_CACHE_SIZE", str(int(3.5 * SIZE)))
    folder.mkdir(0o700)
    write(folder / "notes.txt", "the user's" * SIZE)
    for number in range(8):
        compiler.hits(f"other {number}")
        assert compiler.hits("favourite") == (number > 0)
        for path in folder.iterdir():  # time passes, whatever the file system's resolution
            os.utime(path, (0, path.stat().st_mtime - 10))
    assert len(list(folder.iterdir())) == 3 + 1
    assert (folder / "notes.txt").exists()
    assert compiler.hits("other 7")
    assert not compiler.hits("other 0")


def test_size_0_turns_it_off(compiler, folder, monkeypatch):
    monkeypatch.setenv("GPUABSTRACT_CACHE_SIZE", "0")
    assert not any(compiler.hits() for _ in range(2))
    assert not folder.exists()


@pytest.mark.parametrize(
    ("variable", "place"), [("HOME", ".cache/gpuabstract"), ("XDG_CACHE_HOME", "gpuabstract")]
)
def test_the_default_folder_is_private_whatever_the_umask(compiler, tmp_path, monkeypatch, variable, place):
    monkeypatch.delenv("GPUABSTRACT_CACHE_DIR")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv(variable, str(tmp_path))
    umask = os.umask(0)
    try:
        compiler.hits()
    finally:
        os.umask(umask)
    (entry,) = (tmp_path / place).iterdir()
    assert [path.stat().st_mode & 0o777 for path in (entry.parent, entry)] == [0o700, 0o600]


@pytest.mark.parametrize("flaw", [0o770, 0o707, 0o1777, "owner"])
def test_a_folder_that_others_can_write_is_neither_read_nor_written(compiler, folder, monkeypatch, flaw):
    compiler.hits()
    if flaw == "owner":
        monkeypatch.setattr(os, "geteuid", lambda: folder.stat().st_uid + 1)
    else:
        folder.chmod(flaw)
    with pytest.warns(RuntimeWarning, match="chmod 700"):
        assert not compiler.hits()
        compiler.hits("other")
    assert len(list(folder.iterdir())) == 1


def another_version(entry):
    data = entry.read_bytes()
    entry.write_bytes(data[:8] + (image.VERSION + 1).to_bytes(4, "little") + data[12:])


def link(entry):
    entry.symlink_to(entry.rename(entry.parent.with_name("elsewhere")))


def pipe(entry):
    entry.unlink()
    os.mkfifo(entry, 0o600)


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    "spoil",
    [
        another_version,
        link,
        pipe,
        pytest.param(lambda entry: entry.write_bytes(b""), id="empty"),
        pytest.param(lambda entry: entry.write_bytes(entry.read_bytes()[:-1] + b"x"), id="changed"),
        pytest.param(lambda entry: entry.chmod(0o666), id="writable"),
    ],
)
def test_a_bad_entry_is_a_miss_and_is_replaced(compiler, folder, spoil):
    compiler.hits()
    spoil(*folder.iterdir())
    assert [compiler.hits(), compiler.hits()] == [False, True]


def test_a_full_disk_does_not_stop_compiling_and_leaves_nothing_behind(python, folder):
    program = """
        import resource, signal
        from gpuabstract.compiler import Image, Request
        from gpuabstract.compiler.cache import compile_cached
        from gpuabstract.plugin import discovery
        compiler = discovery.platform("host").compiler()
        compiler.compile = lambda request: Image("host", "", bytes(100_000), ())
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        print(len(compile_cached(compiler, Request("", "", "")).binary))
    """
    result = python(program, GPUABSTRACT_CACHE_DIR=folder, PYTHONDONTWRITEBYTECODE=1)
    assert (result.stdout, result.stderr) == ("100000\n", "")
    assert not any(folder.iterdir())


def test_a_read_only_cache_still_serves_its_entries(compiler, monkeypatch):
    def refuse(*args, **keywords):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    def open_for_reading(path, flags, *args, real=os.open, **keywords):
        return (refuse if flags & os.O_CREAT else real)(path, flags, *args, **keywords)

    compiler.hits()
    # Permissions would not stop root.
    for name, function in {"open": open_for_reading, "utime": refuse, "unlink": refuse}.items():
        monkeypatch.setattr(os, name, function)
    assert [compiler.hits(), compiler.hits("new"), compiler.hits("new")] == [True, False, False]


def test_a_miss_does_not_list_the_whole_cache(compiler, monkeypatch):
    listings, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda path: [listings.append(path), listdir(path)][1])
    assert not any(compiler.hits(f"source {number}") for number in range(100))
    assert 1 <= sum(isinstance(path, int) for path in listings) <= 2
