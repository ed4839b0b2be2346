"""Decisions on facts from documents."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.create_table(
        "reviews",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("given", sa.String(32), nullable=False),
        sa.Column("user", sa.Text),
        sa.Column("fact_id", sa.String(32), nullable=False, index=True),
        sa.Column("fact", sa.JSON, nullable=False),
        sa.Column("accepted", sa.Boolean, nullable=False),
        sa.Column("withdrawn", sa.String(32)),
    )
