"""Training and ONNX export. This package imports `sensor`, never the reverse.

From rows to a bundle in three calls:

    table = make_table(rows, labels, features=names, levels=levels, weights=weights, groups=groups)  # table.py
    stack = fit_stack(table, Settings(selection="none", epochs=10))                                  # stack.py
    make_bundle(stack, "name").save(folder)                                                          # bundling.py
"""
