"""A workspace is no data, is as private as its sources, notices their changes, and survives large work."""

import errno
import os
import shutil
import sqlite3
import stat
import sys
from contextlib import closing
from pathlib import Path

import duckdb
import pytest
from conftest import labels

from everask import EveraskError, Workspace, cli, loading
from everask.reading.documents import documents_in
from everask.snapshots import changed_source, next_snapshot
from everask.sources.changes import first_change, stamps_of
from everask.sources.files import find_files

STAFF, QUESTION = "Name,Salary\nAnn Lee,5000\nBob Ray,4000\n", "What is the salary of Bob Ray?"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs mode bits")


@pytest.fixture
def data(tmp_path):
    umask = os.umask(0o022)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/staff.csv").write_text(STAFF)
    yield tmp_path / "data"
    os.umask(umask)


def loaded(path, sources):
    with Workspace.create(path, sources) as workspace:
        assert labels(workspace.ask(QUESTION)) == {"4000"}
    return path


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_folder_is_walked_past_workspaces_and_journals(data):
    workspace = loaded(data / "ws", data)
    for name in ("copy", "damaged", "killed"):
        shutil.copytree(workspace, data / "old" / name)
        (next((data / "old" / name).glob("snapshots/*")) / "part.csv").write_text(STAFF)
    (data / "old/damaged/workspace.json").write_text("{")
    (data / "old/killed/workspace.json").unlink()
    (data / "old/killed/journal.sqlite").rename(data / "backup.db")
    (data / "old/killed/workspace.lock").touch()
    (data / "linked").symlink_to(data / "old/copy/snapshots")
    (data / "linked.csv").symlink_to(next(data.glob("old/copy/snapshots/*/part.csv")))
    assert find_files([data]) == [data / "staff.csv"]
    assert changed_source(workspace) is None
    for folder in (data, workspace):
        (folder / "notes.txt").write_text("Bob Ray left.")
    assert documents_in(data) == [data / "notes.txt"]


def test_a_workspace_or_its_file_is_refused_as_a_source(data, tmp_path, monkeypatch):
    workspace = loaded(tmp_path / "ws", data)
    (data / "link.sqlite").symlink_to(workspace / "journal.sqlite")
    shutil.copy(workspace / "journal.sqlite", data / "copy.sqlite")
    monkeypatch.chdir(workspace / "snapshots")
    snapshot_file = next(workspace.glob("snapshots/*/*"))
    for source in (workspace, ".", "../journal.sqlite", snapshot_file, *data.glob("*.sqlite")):
        with pytest.raises(EveraskError, match="never loaded as data"):
            Workspace.create(workspace, source)


def test_lookalikes_are_data(data):
    (data / "workspace.json").write_text('{"version": 2, "projects": {}}')
    (data / "snapshots").mkdir()
    (data / "snapshots/may.csv").write_text(STAFF)
    with closing(sqlite3.connect(data / "journal.sqlite")) as database:
        database.executescript("CREATE TABLE lessons (title); CREATE TABLE questions (text)")
    assert [file.name for file in find_files([data])] == ["journal.sqlite", "may.csv", "staff.csv"]
    with pytest.raises(EveraskError, match="holds other files"):
        Workspace.create(data, data)


@pytest.mark.parametrize("name", ["readings.csv", "reading/staff.csv", "snapshots/staff.csv"])
def test_a_data_folder_does_not_become_a_workspace(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(STAFF)
    with pytest.raises(EveraskError, match="holds other files"):
        Workspace.create(".", name)


@posix_only
@pytest.mark.parametrize("is_reload", [False, True])
@pytest.mark.parametrize(
    ("file", "folder", "expected"),
    [(0o644, 0o755, 0o055), (0o640, 0o755, 0o050), (0o600, 0o755, 0), (0o644, 0o700, 0)],
)
def test_a_workspace_is_as_private_as_its_sources(data, tmp_path, is_reload, file, folder, expected):
    if is_reload:
        loaded(tmp_path / "ws", data)
    (data / "staff.csv").chmod(file)
    data.chmod(folder)
    (tmp_path / "link.csv").symlink_to(data / "staff.csv")
    workspace = loaded(tmp_path / "ws", data if is_reload else tmp_path / "link.csv")
    assert mode(workspace) == 0o700 | expected
    for name in ("journal.sqlite", "mapping.toml"):
        assert mode(workspace / name) == 0o600 | expected & 0o044


@posix_only
def test_group_bits_count_only_for_the_same_group(data, tmp_path):
    others = {1} if os.geteuid() == 0 else set(os.getgroups()) - {data.stat().st_gid}
    os.chown(data / "staff.csv", -1, others.pop() if others else pytest.skip("needs a second group"))
    (data / "staff.csv").chmod(0o640)
    assert mode(loaded(tmp_path / "ws", data)) == 0o700


@posix_only
def test_a_reload_widens_nothing(data, tmp_path):
    workspace = loaded(tmp_path / "ws", data)
    workspace.chmod(0o750)
    files = [workspace / name for name in ("mapping.toml", "workspace.json", "journal.sqlite")]
    for file in files:
        file.chmod(0o600)
    loaded(workspace, data)
    assert [mode(path) for path in (workspace, *files)] == [0o750, 0o600, 0o600, 0o600]


@posix_only
def test_a_snapshot_is_private_from_the_start_even_in_a_strangers_folder(data, tmp_path, monkeypatch):
    workspace, chmod = tmp_path / "ws", Path.chmod

    def refuse(path, bits):
        if path == workspace:
            raise PermissionError
        chmod(path, bits)

    monkeypatch.setattr(Path, "chmod", refuse)
    (data / "staff.csv").chmod(0o600)
    for sources in ([str(data)], None):
        with next_snapshot(workspace, sources) as folder:
            assert mode(folder) == 0o700
    assert (mode(workspace), mode(workspace / "journal.sqlite")) == (0o755, 0o600)
    assert changed_source(workspace) is None


@pytest.mark.parametrize("is_open", [False, True])
def test_a_change_in_sqlites_log_is_noticed(data, is_open):
    path = data / "deep/shop.sqlite"
    path.parent.mkdir()
    writer = sqlite3.connect(path)
    writer.executescript(
        "PRAGMA journal_mode = WAL; CREATE TABLE pets (name); INSERT INTO pets VALUES ('Rex')"
    )
    if not is_open:
        writer.close()
    workspace = loaded(data / "ws", data)
    assert changed_source(workspace) is changed_source(workspace) is None
    with closing(writer if is_open else sqlite3.connect(path)) as writer:
        saved = path.stat().st_mtime_ns
        writer.executescript("INSERT INTO pets VALUES ('Tom')")
        assert path.stat().st_mtime_ns == saved
        assert changed_source(workspace) == str(path)
        assert changed_source(loaded(workspace, data)) is None


def test_a_change_in_duckdbs_log_is_noticed(data):
    path = data / "shop.duckdb"
    with duckdb.connect(path) as writer:
        writer.execute("CREATE TABLE pets AS SELECT 'Rex' AS name; CHECKPOINT")
        stamps = stamps_of([path])
        assert first_change([path], stamps) is None
        writer.execute("INSERT INTO pets VALUES ('Tom')")
        assert first_change([path], stamps) == path


def test_files_that_come_and_go_are_noticed(data, tmp_path):
    (data / "2024").mkdir()
    pets = data / "2024/pets.csv"
    workspace = loaded(tmp_path / "ws", data)
    for name in ("notes.docx", "~$staff.xlsx", ".hidden.csv"):
        (data / name).write_text("no data")
    assert changed_source(workspace) is None
    pets.write_text("Pet,Age\nRex,3\nTom,4\n")
    os.utime(pets, (0, 0))
    assert changed_source(workspace) == str(pets.parent)
    assert changed_source(loaded(workspace, data)) is None
    pets.unlink()
    assert changed_source(workspace) == str(pets.parent)
    shutil.rmtree(data)
    assert changed_source(workspace) is None


@pytest.mark.parametrize(
    "error",
    [MemoryError(), OSError(errno.ENOMEM, "No room"), ImportError("x.so: failed to map segment from object")],
)
def test_a_load_without_memory_says_so_and_changes_nothing(data, tmp_path, monkeypatch, error):
    def fail(*arguments):
        raise error

    workspace = loaded(tmp_path / "ws", data)
    (data / "staff.csv").write_text(STAFF.replace("4000", "4500"))
    monkeypatch.setattr(loading, "write_graph", fail)
    with pytest.raises(EveraskError, match=r"Memory ran out while loading .* Close other programs"):
        Workspace.create(workspace, data)
    with Workspace.open(workspace) as earlier:
        assert labels(earlier.ask(QUESTION)) == {"4000"}


def test_any_command_without_memory_says_so(data, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["everask", "ask", "-w", str(loaded(tmp_path / "ws", data)), QUESTION])
    monkeypatch.setattr(Workspace, "ask", lambda *arguments: bytes(2**60))
    with pytest.raises(SystemExit, match="1"):
        cli.main()
    assert capsys.readouterr().err.startswith("Memory ran out.")


def test_a_listing_outlives_rivals_that_multiply_its_rows(tmp_path):
    customers = "".join(f"C{n},Firm {chr(65 + n)},{'East' if n % 2 else 'West'}\n" for n in range(12))
    orders = "".join(
        f"SO-{n},2024-{n % 12 + 1:02}-{n % 28 + 1:02},C{n % 11},{n * 7}.25,{'Paid' if n % 5 else 'Open'}\n"
        for n in range(360)
    )
    (tmp_path / "customers.csv").write_text(f"Customer ID,Name,Region\n{customers}")
    (tmp_path / "orders.csv").write_text(f"Order ID,Order Date,Customer ID,Amount,Status\n{orders}")
    with Workspace.create(tmp_path / "ws", tmp_path) as workspace:
        sizes = [c.size for c in workspace.ask("list orders with date, customer and amount").candidates]
    assert sizes[0] == 360
    assert max(sizes) < 100_000
