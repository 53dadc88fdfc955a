import pytest

from brimpy.lake.lake import Lake
from brimpy.lake.metadata import PoolKey


@pytest.fixture(params=["folder", "s3"])
def storage_kind(request):
    return request.param


@pytest.fixture
def empty_lake(storage_kind, tmp_path, request):
    """Every test of a lake's behaviour runs on each kind of storage, unless it is marked `folder_only`."""
    return Lake.open(f"{request.getfixturevalue('bucket').url}/lake" if storage_kind == "s3" else tmp_path / "lake")


@pytest.fixture
def lake(empty_lake):
    """With one pool, `p`, keyed `k:asc`."""
    empty_lake.create_pool("p", PoolKey.parse("k:asc"))
    return empty_lake
