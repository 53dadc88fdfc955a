"""The most common values of fields in a stream of messages, after segmentio/data-digger.

`paths` reads its path syntax, and `extraction` and `queries` turn that into engine queries. `digging` runs them on the
`batches` that come from `files` or `topics`, and `table` lays the result out.
"""
