"""The journal's tables as they are today. A change here needs a migration."""

import sqlalchemy as sa

REVISION = "6"
metadata = sa.MetaData()

questions = sa.Table(
    "questions",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("id", sa.String(32), nullable=False, unique=True),
    sa.Column("asked", sa.String(32), nullable=False),
    sa.Column("user", sa.Text),
    sa.Column("text", sa.Text, nullable=False),
    sa.Column("confident", sa.Boolean, nullable=False),
    sa.Column("queries", sa.JSON, nullable=False),
    sa.Column("repeated", sa.Boolean, nullable=False, server_default=sa.false()),
)
lessons = sa.Table(
    "lessons",
    metadata,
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
    sa.Column("sql", sa.Text),
)
suggestions = sa.Table(
    "suggestions",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("given", sa.String(32), nullable=False),
    sa.Column("user", sa.Text),
    sa.Column("lesson", sa.JSON, nullable=False),
)
dismissals = sa.Table(
    "dismissals",
    metadata,
    sa.Column("question", sa.Text, primary_key=True),
    sa.Column("up_to", sa.Integer, nullable=False),
)
tokens = sa.Table(
    "tokens",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("role", sa.String(16), nullable=False),
    sa.Column("digest", sa.String(64), nullable=False, unique=True),
    sa.Column("made", sa.String(32), nullable=False),
)
reviews = sa.Table(
    "reviews",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("given", sa.String(32), nullable=False),
    sa.Column("user", sa.Text),
    sa.Column("fact_id", sa.String(32), nullable=False, index=True),
    sa.Column("fact", sa.JSON, nullable=False),
    sa.Column("accepted", sa.Boolean, nullable=False),
    sa.Column("withdrawn", sa.String(32)),
)
taxonomies = sa.Table(
    "taxonomies",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("topics", sa.JSON, nullable=False),
    sa.Column("examples", sa.JSON, nullable=False),
    sa.Column("borrowed", sa.JSON, nullable=False),
)
chores = sa.Table("chores", metadata, sa.Column("name", sa.String(32), primary_key=True))

# The rest is derived from the lessons, and may be deleted.
digests = sa.Table(
    "digests",
    metadata,
    sa.Column("lesson", sa.Integer, primary_key=True),
    sa.Column("version", sa.String(80), nullable=False),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("readings", sa.LargeBinary, nullable=False),
)
word_vectors = sa.Table(
    "word_vectors",
    metadata,
    sa.Column("word", sa.Text, primary_key=True),
    sa.Column("vector", sa.LargeBinary, nullable=False),
)
models = sa.Table(
    "models",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("version", sa.String(80), nullable=False),
    sa.Column("newest_lesson", sa.Integer, nullable=False),
    sa.Column("weights", sa.LargeBinary, nullable=False),
    sa.Column("trial_weights", sa.LargeBinary, nullable=False),
)
