"""One reader per outside format, and the import of files as cases."""
