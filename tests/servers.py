"""Real servers for tests and benchmarks, each on a free loopback port with its data in a given folder."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pyoxigraph


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def running(command, port, folder, **options):
    with (
        (folder / "log.txt").open("w") as log,
        subprocess.Popen(list(map(str, command)), cwd=folder, stdout=log, stderr=log, **options) as process,
    ):
        try:
            while True:
                assert process.poll() is None, (folder / "log.txt").read_text()
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield process
        finally:
            process.kill()


def as_ntriples(source, target):
    """Every server is given the same triples, whatever its own parsers make of the source."""
    from everask.sources.files import read_triples

    with target.open("w", encoding="utf-8") as file:
        file.writelines(f"{' '.join(triple)} .\n" for triple in read_triples([source]))
    return target


@contextlib.contextmanager
def oxigraph(folder, graphs):
    """`graphs` maps each graph's IRI to an RDF file. Gives the endpoint's URL."""
    store, port = pyoxigraph.Store(folder / "store"), free_port()
    for iri, source in graphs.items():
        triples = as_ntriples(source, folder / "data.nt")
        store.bulk_load(path=triples, to_graph=pyoxigraph.NamedNode(iri), lenient=True)
    del store
    program = Path(sys.executable).with_name("oxigraph")
    with running([program, "serve", "--location", "store", "--bind", f"127.0.0.1:{port}"], port, folder):
        yield f"http://127.0.0.1:{port}/query"


@contextlib.contextmanager
def virtuoso(folder, graphs, row_cap=10_000):
    sql, port = free_port(), free_port()
    (folder / "virtuoso.ini").write_text(
        f"[Database]\nDatabaseFile = v.db\n[Parameters]\nServerPort = 127.0.0.1:{sql}\nDirsAllowed = .\n"
        f"DisableUnixSocket = 1\nNumberOfBuffers = 40000\n[HTTPServer]\nServerPort = 127.0.0.1:{port}\n"
        f"ServerThreads = 8\n[SPARQL]\nResultSetMaxRows = {row_cap}\n"
    )

    def run(statement):
        command = ["isql-vt", f"127.0.0.1:{sql}", "dba", "dba", f"exec={statement}"]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        assert "*** Error" not in done.stdout + done.stderr, done.stdout + done.stderr

    with running(["virtuoso-t", "+foreground"], port, folder):
        run("DB.DBA.RDF_OBJ_FT_RULE_ADD(null, null, 'All');")
        for at, (iri, source) in enumerate(graphs.items()):
            as_ntriples(source, folder / f"{at}.nt")
            run(f"DB.DBA.TTLP(file_open('./{at}.nt'), '', '{iri}', 255);")
        run("DB.DBA.VT_INC_INDEX_DB_DBA_RDF_OBJ();")
        yield f"http://127.0.0.1:{port}/sparql"


def postgresql_programs():
    """Debian keeps them off the PATH."""
    return max(
        Path("/usr/lib/postgresql").glob("*/bin"), default=Path(shutil.which("initdb") or "initdb").parent
    )


@contextlib.contextmanager
def postgresql(folder):
    """Gives the URL of its first database. It refuses to run as root, and `folder` must be open to nobody."""
    programs, port = postgresql_programs(), free_port()
    user = {"user": "nobody"} if os.geteuid() == 0 else {}
    if user:
        shutil.chown(folder, "nobody")
    setup = [programs / "initdb", "-D", "data", "-U", "everask", "-A", "trust", "-E", "UTF8", "--no-sync"]
    subprocess.run(setup, cwd=folder, check=True, capture_output=True, **user)
    command = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", ""]
    with running(command, port, folder, **user) as process:
        while subprocess.call(
            [programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port), "-U", "everask"]
        ):
            time.sleep(0.1)
        try:
            yield f"postgresql://everask@127.0.0.1:{port}/postgres"
        finally:
            process.send_signal(3)  # its immediate shutdown, which also ends its children
            process.wait()
