"""Files, the documents in them and the objects in those, read as kubectl reads them.

Read `resource` first, for what the rest of the library gets, and then `files`.
"""
