"""What may reach a disk: secrets masked, private spans dropped, denied paths refused.

Every `emit` imports this package, so no module in it imports `re`, `typing` or their like until
a text calls for it.
"""

from buffer.policy.masking import mask, scrub
from buffer.policy.paths import denied
from buffer.policy.private import summary
from buffer.policy.vendors import warm

__all__ = ["denied", "mask", "scrub", "summary", "warm"]
