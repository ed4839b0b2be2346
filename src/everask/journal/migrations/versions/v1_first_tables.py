"""Questions, lessons, and what is derived from them."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "questions",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("id", sa.String(32), nullable=False, unique=True),
        sa.Column("asked", sa.String(32), nullable=False),
        sa.Column("user", sa.Text),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("confident", sa.Boolean, nullable=False),
        sa.Column("queries", sa.JSON, nullable=False),
    )
    op.create_table(
        "lessons",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("given", sa.String(32), nullable=False),
        sa.Column("user", sa.Text),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("reply", sa.String(32)),
        sa.Column("question", sa.Text, nullable=False),
        sa.Column("answers", sa.JSON),
        sa.Column("sparql", sa.Text),
        sa.Column("queries", sa.JSON, nullable=False),
        sa.Column("forgotten", sa.String(32), index=True),
    )
    op.create_table(
        "digests",
        sa.Column("lesson", sa.Integer, primary_key=True),
        sa.Column("version", sa.String(80), nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("readings", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "word_vectors",
        sa.Column("word", sa.Text, primary_key=True),
        sa.Column("vector", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "models",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("version", sa.String(80), nullable=False),
        sa.Column("newest_lesson", sa.Integer, nullable=False),
        sa.Column("weights", sa.LargeBinary, nullable=False),
        sa.Column("trial_weights", sa.LargeBinary, nullable=False),
    )
