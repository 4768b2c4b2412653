"""The hot loops. They take plain data and know no file format."""
