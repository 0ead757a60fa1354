import doctest
import importlib

import pytest

from reasonav import metrics

MODULES = sorted({getattr(metrics, name).__module__ for name in metrics.__all__})


@pytest.mark.parametrize("module", MODULES)
def test_the_examples_in_the_docstrings_hold(module):
    failed, attempted = doctest.testmod(importlib.import_module(module))
    assert attempted and not failed
