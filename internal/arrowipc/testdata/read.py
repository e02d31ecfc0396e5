"""The pyarrow end of pyarrow_test.go: validates each stream and file named, and prints a line about it."""

import sys

import pyarrow as pa

for path in sys.argv[1:]:
    source = pa.memory_map(path)
    if path.endswith(".arrows"):
        table = pa.ipc.open_stream(source).read_all()
        table.validate(full=True)
        items = table.column("").chunk(0).to_numpy(zero_copy_only=True)
        print(items.dtype, items.tolist(), "aligned" if items.ctypes.data % 64 == 0 or not len(items) else "askew")
    else:
        file = pa.ipc.open_file(source)
        table = file.read_all()
        table.validate(full=True)
        print(file.num_record_batches, "batches,", table.num_rows, "rows")
        for field, column in zip(table.schema, table.slice(0, 3).columns, strict=True):
            shown = column.cast(pa.int64()) if pa.types.is_timestamp(field.type) else column
            print(field.name, field.type, shown.to_pylist())
