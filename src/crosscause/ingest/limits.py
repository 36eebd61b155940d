"""How much an import accepts. Each limit lies well above real use; docs/import.md lists them."""

MIB = 2**20

MAX_FILES = 200_000
"""In one import, archive members included."""
MAX_JSON_BYTES = 512 * MIB
"""For what must be parsed in one piece: a JSON document, or one line. Files of lines are streamed, at any size."""
MAX_ARCHIVE_DEPTH = 4
MAX_EXPANSION_RATIO = 500
FREE_EXPANSION_BYTES = 64 * MIB
"""What any archive may expand to, however small it is."""
MAX_EXPANDED_BYTES = 32 * 1024 * MIB
MAX_VALUE_DEPTH = 32
MAX_BODY_BYTES = 2 * MIB
MAX_LOG_ENTRY_CHARACTERS = MIB // 4
MAX_IMAGE_BYTES = 32 * MIB
MAX_SOURCE_FILES = 50_000
MAX_SOURCE_FILE_BYTES = 2 * MIB
MAX_SOURCE_BYTES = 512 * MIB
