"""Making, reopening and reloading a workspace."""

import json

import pytest
from conftest import PREFIXES, labels
from filelock import FileLock

from everask import EveraskError, Workspace

QUESTION = "What is the colour of Petrel?"


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "boats.ttl"
    path.write_text(PREFIXES + ':Petrel :colour "blue" .')
    return path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_reopens_without_its_sources(tmp_path, source):
    Workspace.create(tmp_path / "w", [source]).close()
    source.unlink()
    with Workspace.open(tmp_path / "w") as workspace:
        assert labels(workspace.ask(QUESTION)) == {"blue"}
    with pytest.raises(EveraskError, match="is closed"):
        workspace.ask(QUESTION)


def test_a_reload_replaces_the_data_and_spares_open_readers(tmp_path, source):
    before = Workspace.create(tmp_path / "w", source)
    source.write_text(PREFIXES + ':Petrel :colour "green" .')
    assert labels(Workspace.create(tmp_path / "w", source).ask(QUESTION)) == {"green"}
    assert labels(before.ask(QUESTION)) == {"blue"}
    assert len(list((tmp_path / "w" / "snapshots").iterdir())) == 1


@pytest.mark.parametrize(
    ("text", "message"), [(":a :b :c .\n:a :b ; .", "boats.ttl, line 7"), ("", "no facts")]
)
def test_a_bad_file_changes_nothing(tmp_path, source, text, message):
    Workspace.create(tmp_path / "w", source).close()
    before = contents(tmp_path / "w")
    source.write_text(PREFIXES + text)
    for folder in ("w", "new"):
        with pytest.raises(EveraskError, match=message):
            Workspace.create(tmp_path / folder, source)
    assert contents(tmp_path / "w") == before
    assert not (tmp_path / "new").exists()


def test_a_folder_of_other_files_is_left_alone(tmp_path, source):
    with pytest.raises(EveraskError, match="holds other files"):
        Workspace.create(tmp_path, source)
    assert list(tmp_path.iterdir()) == [source]


def test_two_loads_do_not_run_at_once(tmp_path, source):
    Workspace.create(tmp_path / "w", source)
    with FileLock(tmp_path / "w" / "workspace.lock"), pytest.raises(EveraskError, match="Another everask"):
        Workspace.create(tmp_path / "w", source)


def test_a_newer_format_is_neither_opened_nor_overwritten(tmp_path, source):
    Workspace.create(tmp_path / "w", source)
    manifest = tmp_path / "w" / "workspace.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    for attempt in (lambda: Workspace.open(tmp_path / "w"), lambda: Workspace.create(tmp_path / "w", source)):
        with pytest.raises(EveraskError, match="newer everask"):
            attempt()


def test_a_damaged_index_says_how_to_rebuild(tmp_path, source):
    Workspace.create(tmp_path / "w", source).close()
    next((tmp_path / "w").rglob("targets.npy")).unlink()
    with pytest.raises(EveraskError, match="everask init"):
        Workspace.open(tmp_path / "w")


def test_the_summary_counts_subclasses_and_offers_answerable_questions(harbour):
    summary = harbour.summary()
    assert (summary.classes["boat"], summary.classes["yacht"], summary.properties["home port"]) == (5, 2, 5)
    assert len(summary.questions) >= 3
    assert all(harbour.ask(question).confident for question in summary.questions)


@pytest.mark.parametrize(
    "turtle",
    [':a rdfs:label "A" .', ":A a owl:Class .", ":a a :B .", "[] :p [] .", ':a :_ "" .', ":a :p ( 1 2 ) ."],
)
def test_a_graph_with_almost_nothing_in_it_loads(load, turtle):
    workspace = load(turtle)
    assert workspace.summary().triples > 0
    assert not workspace.ask("Who is the oldest owner of A?").confident


def test_odd_iris_and_language_tags_are_answered(load):
    workspace = load(
        '<http://e.org/Big Ben> :height 96 . :t rdfs:label "Shard"@en_GB ; :height 310 .'.replace(
            "_GB", "-GB-oed"
        )
    )
    assert labels(workspace.ask("How tall is Big Ben?")) == {"96"}
    assert labels(workspace.ask("How tall is the Shard?")) == {"310"}


def test_given_and_family_names_make_a_name(load):
    workspace = load(
        ':p1 :givenName "Una" ; :familyName "Reyes" ; :manager :p2 . :p2 :givenName "Vik" ; :familyName "Sand" .'
    )
    assert labels(workspace.ask("Who is the manager of Una Reyes?")) == {"Vik Sand"}
