"""A bench, to the commands that take any benchmark's folder."""

from reasonav.editbench.bench import indexes, layout
from reasonav.editbench.publishing import contents
from reasonav.editbench.validation.folder import check_folder
from reasonav.release.kind import Kind

KIND = Kind(
    contents.NAME,
    layout.is_bench,
    check_folder,
    contents.bench_contents,
    optional=("raw",),
    narrow=indexes.narrowed,
    private=layout.PRIVATE,
    users_own=(layout.DECISIONS,),
)
