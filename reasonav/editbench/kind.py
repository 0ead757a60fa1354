"""A bench, to the commands that take any benchmark's folder."""

from reasonav.editbench.bench import indexes, layout
from reasonav.editbench.publishing import contents, public
from reasonav.editbench.validation.bench import check_folder
from reasonav.release.kind import Kind

KIND = Kind(
    contents.NAME,
    layout.is_bench,
    check_folder,
    contents.bench_contents,
    optional=("raw",),
    narrow=indexes.narrowed,
    private=public.private_files,
    users_own=(layout.DECISIONS,),
)
