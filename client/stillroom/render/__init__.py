"""Results as a person reads them. Importing a module of this package binds its renderers."""

from importlib import import_module

from stillroom.render.text import RENDERERS, Renderer, Result, printable


def renderer(name: str) -> Renderer:
    if name not in RENDERERS:
        from pkgutil import iter_modules

        for module in iter_modules(__path__):
            import_module(f"{__name__}.{module.name}")
    return RENDERERS[name]


def render(name: str, result: Result) -> str:
    return printable("\n".join(renderer(name)(result)))
