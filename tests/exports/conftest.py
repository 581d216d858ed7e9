from readers.conftest import file  # noqa: F401
