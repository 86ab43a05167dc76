"""Listing projects."""

from __future__ import annotations

from collections import Counter

from buffer.api.projects import Every, ListProjects
from engram.index import tallies
from engram.recall.reader import Reader
from engram.service.registry import query


@query(ListProjects)
def projects(reader: Reader, request: ListProjects) -> Every:
    counts = Counter(dict(tallies.totals(reader.db, "project")))
    return {
        "projects": [
            {
                "name": project.name,
                "refs": project.stored_refs,
                "memories": sum(counts[ref] for ref in project.refs),
            }
            for project in reader.projects.all()
        ]
    }
