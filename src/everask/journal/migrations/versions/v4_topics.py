"""A workspace's taxonomy, and the labelled questions that came with it."""

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"


def upgrade() -> None:
    op.create_table(
        "taxonomies",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("topics", sa.JSON, nullable=False),
        sa.Column("examples", sa.JSON, nullable=False),
        sa.Column("borrowed", sa.JSON, nullable=False),
    )
