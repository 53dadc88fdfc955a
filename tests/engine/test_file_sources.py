from brimpy.engine.file_sources import files_source
from brimpy.engine.query import run_query
from brimpy.engine.sources import Catalog
from brimpy.formats.options import ReadOptions
from brimpy.model.combine import concat
from brimpy.model.values import to_values


def test_head_reads_little_more_of_a_file_than_it_gives(tmp_path):
    path, read = tmp_path / "numbers.json", []
    path.write_text("".join(f'{{"n":{number}}}\n' for number in range(600_000)))
    source = files_source([str(path)], ReadOptions(progress=read.append))
    assert to_values(concat(run_query("head 10000 | tail 1 | yield n", Catalog(source))))[0].data == 9999
    assert sum(read) < path.stat().st_size / 3
