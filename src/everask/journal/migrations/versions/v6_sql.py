"""The SQL that a lesson was given with."""

import sqlalchemy as sa
from alembic import op

revision = "6"
down_revision = "5"


def upgrade() -> None:
    op.add_column("lessons", sa.Column("sql", sa.Text))
