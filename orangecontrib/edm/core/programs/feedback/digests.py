"""Short stand-ins for text that must be recognised later but not stored."""

from hashlib import blake2b


def digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()
