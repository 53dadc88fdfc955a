"""Reading the members of zip and tar files."""
