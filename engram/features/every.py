"""Importing this registers every feature with the service."""

import engram.features.agenda.done
import engram.features.agenda.dump
import engram.features.agenda.queries
import engram.features.audit.operations
import engram.features.backup.importing
import engram.features.browsing.queries
import engram.features.context.jobs
import engram.features.context.queries
import engram.features.cures.queries
import engram.features.cycles.jobs
import engram.features.distil.operations
import engram.features.erasing.bulk
import engram.features.erasing.expiry
import engram.features.erasing.forgetting
import engram.features.erasing.redact
import engram.features.projects.operations
import engram.features.projects.queries
import engram.features.reading.queries
import engram.features.reminders.queries
import engram.features.review.feedback
import engram.features.review.rulings
import engram.features.scanning.capture
import engram.features.scanning.clearing
import engram.features.scanning.documents
import engram.features.scanning.exchanges
import engram.features.scanning.latest
import engram.features.scanning.operations
import engram.features.scanning.shell_history
import engram.features.sync.operations
import engram.features.telegram.jobs
import engram.features.upkeep.operations
import engram.features.upkeep.rolling_copies
import engram.features.vault.mirror_operations
import engram.features.vault.operations
import engram.features.vault.promote
import engram.features.writing.operations  # noqa: F401
