"""Public data sets and `flowhawk flows` output, as people have them: file → sheet → clean columns → labelled table."""
