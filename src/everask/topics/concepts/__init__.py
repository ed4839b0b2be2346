"""What Wikipedia, plain lists and a workspace's graph know about words."""

from everask.topics.concepts.sources import add_file, add_graph
from everask.topics.concepts.store import STORE_NAME, ConceptStore

__all__ = ["STORE_NAME", "ConceptStore", "add_file", "add_graph"]
