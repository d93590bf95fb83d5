"""Where well-known custom resources keep their pods' fields: a row a kind, a file a field of work.

Two rules place every `?` and every `Write`: never switch on a component that the user left out,
and never hide what would have been inherited.
"""
