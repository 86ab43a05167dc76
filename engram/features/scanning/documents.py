"""Imported documents, as `engram import` sends them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from buffer.api.scanning import SaveDocuments, Sections
from buffer.errors import Refused
from buffer.observation import check_draft
from engram.service.documents import replace_documents
from engram.service.registry import operation

if TYPE_CHECKING:
    from engram.service.core import Service


@operation(SaveDocuments)
async def documents(service: Service, request: SaveDocuments) -> Sections:
    given = request.documents
    if not isinstance(given, dict) or not all(isinstance(each, list) for each in given.values()):
        raise Refused("documents must map each thread to a list of drafts")
    for thread, drafts in given.items():
        for each in drafts:
            check_draft(each)
            if "key" not in each["body"] or each["body"].get("thread") != thread:
                raise Refused("each section needs a key, and the thread of its document")
    return await replace_documents(service, given)
