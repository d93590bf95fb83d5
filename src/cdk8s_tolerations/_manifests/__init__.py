"""Files, the documents in them and the objects in those, read as kubectl reads them."""
