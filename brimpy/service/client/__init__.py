"""A lake at a URL. It needs none of the server's libraries."""
