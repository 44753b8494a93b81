"""Written by kiln package build, so that this build can be imported by its name.

With the folder above on `sys.path`, `import NAME` finds this file, which then runs that folder's `__init__.py`. But the
package's own `from .NAME import x` finds it too, and it then runs the module of that name, which it would have hidden.
"""


def _run_in_place(namespace: dict[str, object]) -> None:
    """Turns this module into the one that was meant. The module stays the same object, which loaders hold on to."""
    from importlib.machinery import SourceFileLoader
    from pathlib import Path

    del namespace["_run_in_place"]
    here = Path(__file__).parent.resolve()
    # Each is a source, and the folder of its submodules if it is a package. Python would try them in this order.
    own = [(here / "__init__.own.py", here), (here.with_suffix(".py"), None)]
    choices = own if "." in __name__ else [(here.parent / "__init__.py", here.parent)]
    for source, folder in choices:
        if not source.is_file():
            continue
        assert __spec__ is not None
        __spec__.origin = str(source)
        __spec__.loader = loader = SourceFileLoader(__name__, str(source))
        __spec__.submodule_search_locations = path = [str(folder)] if folder else None
        namespace.update(__doc__=None, __file__=str(source), __loader__=loader, __package__=__spec__.parent)
        namespace["__path__"] = path
        if path is None:
            del namespace["__path__"]
        code = loader.get_code(__name__)
        assert code is not None
        exec(code, namespace)
        return


_run_in_place(globals())
