"""Running the start of a query on Dask workers. Importing its modules needs the `cluster` extra."""
