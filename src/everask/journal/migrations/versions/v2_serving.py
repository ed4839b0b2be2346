"""Repeated questions, clicks that wait for a teacher, dismissed questions, and tokens."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("questions", sa.Column("repeated", sa.Boolean, nullable=False, server_default=sa.false()))
    op.create_table(
        "suggestions",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("given", sa.String(32), nullable=False),
        sa.Column("user", sa.Text),
        sa.Column("lesson", sa.JSON, nullable=False),
    )
    op.create_table(
        "dismissals",
        sa.Column("question", sa.Text, primary_key=True),
        sa.Column("up_to", sa.Integer, nullable=False),
    )
    op.create_table(
        "tokens",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("role", sa.String(16), nullable=False),
        sa.Column("digest", sa.String(64), nullable=False, unique=True),
        sa.Column("made", sa.String(32), nullable=False),
    )
