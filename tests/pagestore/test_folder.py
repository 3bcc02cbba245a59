import pytest

from pagestore.errors import FirkinError
from pagestore.folder import DataFolder


def test_an_empty_folder_becomes_the_owners_alone(tmp_path):
    tmp_path.chmod(0o755)
    DataFolder.create(tmp_path)
    assert tmp_path.stat().st_mode & 0o777 == 0o700


def test_a_folder_of_the_users_own_is_shared_only_if_no_name_clashes(tmp_path):
    tmp_path.chmod(0o755)
    (tmp_path / "ranks").write_text("mine")
    with pytest.raises(FirkinError, match="would write over its 'ranks'"):
        DataFolder.create(tmp_path)
    (tmp_path / "ranks").rename(tmp_path / "ranks.csv")
    DataFolder.create(tmp_path)
    assert tmp_path.stat().st_mode & 0o777 == 0o755
