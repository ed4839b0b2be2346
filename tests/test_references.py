"""Which columns are taken to refer to which tables, and what the rows are called."""

import pytest


def tables(stored, **files):
    """Each file is given with spaces between its lines."""
    return stored({f"{name}.csv": text.replace(" ", "\n") + "\n" for name, text in files.items()}).model


def joins(model):
    return {
        f"{table.name}.{join.columns[0]}": f"{join.table}.{join.targets[0]}"
        for table in model.tables
        for join in table.joins
    }


def test_link_tables_join_to_the_named_things_and_not_to_each_other(stored):
    model = tables(
        stored,
        pupils="ID,name 1012,Ana 1290,Bo 1377,Cy 1555,Di 1803,Ed",
        friend="student_id,friend_id 1012,1290 1012,1377 1290,1555 1377,1803 1555,1290",
        likes="student_id,liked_id 1012,1377 1290,1377 1377,1803 1555,1012",
    )
    columns = "friend.student_id", "friend.friend_id", "likes.student_id", "likes.liked_id"
    assert joins(model) == dict.fromkeys(columns, "pupils.ID")
    assert (model.table("likes").noun, model.table("friend").key) == ("like", ("student_id", "friend_id"))


def test_a_column_named_after_a_table_joins_to_its_key_under_any_name(stored):
    model = tables(
        stored, carriers="uid,Carrier 1,Tern 2,Lark 3,Swift", parcels="Carrier,Weight 1,5 1,7 3,2 2,9"
    )
    assert joins(model) == {"parcels.Carrier": "carriers.uid"}


def test_a_table_with_one_row_for_each_thing_is_no_rival_of_the_things_own(stored):
    model = tables(
        stored,
        club="club_id,name 1,Tern 2,Lark 3,Swift",
        standing="club_id,points 1,30 2,12 3,19",
        coach="coach_id,name,club_id 1,Ana,1 2,Bo,1 3,Cy,3",
    )
    assert joins(model) == {"standing.club_id": "club.club_id", "coach.club_id": "club.club_id"}


@pytest.mark.parametrize("header", ["supv_id", "BossId", "reports_to", "ForemanNo"])
def test_a_hierarchy_stays_within_its_table(stored, header):
    model = tables(
        stored,
        members="id,name 1,Ash 2,Elm 3,Oak",
        tailors=f"id,name,{header} 1,Ana, 2,Bo,1 3,Cy,1 4,Di,2 5,Ed,2",
    )
    assert joins(model) == {f"tailors.{header}": "tailors.id"}


def test_references_that_run_in_a_circle_are_to_another_table(stored):
    model = tables(
        stored,
        employees="id,name 1,Ash 2,Elm 3,Oak",
        customers="id,name,manager_id 1,Ana,2 2,Bo,1 3,Cy, 4,Di,2 5,Ed,3",
    )
    assert joins(model) == {"customers.manager_id": "employees.id"}


def test_a_figure_that_mentions_a_table_does_not_refer_to_it(stored):
    lessons = "LessonId,Room " + " ".join(f"{at},a" for at in range(1, 40))
    assert not joins(tables(stored, lessons=lessons, tutors="Name,FeePerLesson Ana,18 Bo,25 Cy,30"))


def test_tables_that_number_their_rows_alike_are_not_joined(stored):
    rooms = "room_no,beds 101,1 102,2 103,2 201,1 202,1 301,4"
    assert not joins(tables(stored, rooms=rooms, nurses="nurse_id,name 101,Ana 102,Bo 103,Cy"))


def test_keys_under_an_initial_numbered_references_and_a_spare_key(stored):
    model = tables(
        stored,
        team="TNO,Town,TName 1,Ely,Terns 2,Ely,Larks 3,Rye,Swifts",
        staff="Initials,Name AR,Ana BL,Bo CM,Cy",
        games="team_id_1,team_id_2,Umpire 1,2,AR 1,3,BL 2,3,AR",
    )
    assert joins(model) == {
        "games.team_id_1": "team.TNO",
        "games.team_id_2": "team.TNO",
        "games.Umpire": "staff.Initials",
    }
    assert model.table("team").names == ("TName",)


def test_nameless_people_are_those_of_the_table_of_people(stored):
    model = tables(
        stored,
        people="people_id,name 1,Ana 2,Bo 3,Cy 4,Di",
        gymnast="gymnast_id,points 2,9 4,8",
        swimmer="swimmer_id,people_id 1,3 2,4",
    )
    assert joins(model) == dict.fromkeys(("gymnast.gymnast_id", "swimmer.people_id"), "people.people_id")


def test_date_keys_are_dates_and_still_join(stored):
    found = stored(
        {
            "DimDate.csv": "DateKey,Holiday\n20240101,yes\n20240102,no\n",
            "sales.csv": "DateKey,Amount\n20240102,5\n20240102,7\n20240101,1\n",
        }
    )
    (join,) = found.model.table("sales").joins
    assert (found.cells("DateKey", "sales")[0], found.cells(join.link, "sales")) == ("2024-01-02", [1, 1, 0])


@pytest.mark.parametrize(
    ("name", "header", "is_name"),
    [("episodes", "ep_title", True), ("studies", "brief_title", True), ("stations", "manager_name", False)],
)
def test_a_qualified_name_names_a_row_unless_it_is_another_thing_s(stored, name, header, is_name):
    model = tables(stored, **{name: f"id,year,{header} 1,2020,Ash 2,2020,Elm 3,2021,Oak"})
    assert model.table(name).names == (header,) * is_name
