"""A Sphinx extension: pages with an interactive figure load plotly's script from the book itself."""

import shutil
from importlib.resources import files
from pathlib import Path


def link_script(app, page, template, context, doctree):
    if "plotly-graph-div" in context.get("body", ""):
        app.add_js_file("plotly.min.js")


def copy_script(app, error):
    shutil.copy(files("plotly") / "package_data/plotly.min.js", Path(app.outdir) / "_static")


def setup(app):
    app.connect("html-page-context", link_script)
    app.connect("build-finished", copy_script)
    return {"parallel_read_safe": True}
