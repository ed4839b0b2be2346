"""Stored queries carry anchors. Adding them to those that are here needs the data, so it is left as a chore."""

import sqlalchemy as sa
from alembic import op

revision = "5"
down_revision = "4"


def upgrade() -> None:
    op.create_table("chores", sa.Column("name", sa.String(32), primary_key=True))
    op.execute(
        "INSERT INTO chores SELECT 'anchors' "
        "WHERE EXISTS (SELECT 1 FROM questions) OR EXISTS (SELECT 1 FROM lessons)"
    )
