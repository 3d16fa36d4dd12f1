"""A Sphinx extension for small matters of presentation: folded imports, labels, phones and docstrings."""

import json
import re
from itertools import count
from statistics import mean

from docutils import nodes


def fold_imports(app, name, source):
    """A chapter's imports would stand between its question and its first picture."""
    if not str(app.env.doc2path(name)).endswith(".ipynb"):
        return
    notebook = json.loads(source[0])
    first = next(cell for cell in notebook["cells"] if cell["cell_type"] == "code")
    if "".join(first["source"]).endswith("plot.style()"):
        first["metadata"].setdefault("tags", ["hide-input"])
        first["metadata"]["mystnb"] = {"code_prompt_show": "Show imports", "code_prompt_hide": "Hide imports"}
        source[0] = json.dumps(notebook)


def label_claims(app, name, source):
    """sphinx-proof numbers unlabelled blocks from 0 on each page, and then finds duplicates across pages."""
    if not str(app.env.doc2path(name)).endswith(".ipynb"):
        return
    notebook, serial = json.loads(source[0]), count()
    for cell in notebook["cells"]:
        cell["source"] = re.sub(
            r"```\{prf:\w+\}.*\n(?!(:\w+:.*\n)*:label:)",
            lambda match: f"{match[0]}:label: {name.replace('/', '-')}-{next(serial)}\n",
            "".join(cell["source"]),
        )
    source[0] = json.dumps(notebook)


def stack_tables(app, doctree, name):
    """Columns of sentences are too narrow on a phone, where book.css shows each row as a paragraph."""
    for table in doctree.findall(nodes.table):
        header, *rows = table.findall(nodes.row)
        wordy = sum(mean(len(cell.astext()) for cell in column) > 20 for column in zip(*rows, strict=True))
        if len(header) < 3 or wordy < 2:
            continue
        table["classes"].append("stacked")
        for row in rows:
            for title, cell in zip(header[1:], row[1:], strict=True):
                if cell.astext():
                    cell[0].insert(0, nodes.inline(text=f"{title.astext()}: ", classes=["column-name"]))


def wrap_sentences(app, doctree, name):
    """Printed output may wrap on a narrow page, unless spaces line it up in columns."""
    for block in doctree.findall(nodes.literal_block):
        if "output" in block["classes"] and not re.search(r"\S  +\S", block.astext()):
            block["classes"].append("sentences")


def escape_bars(app, kind, name, member, options, lines):
    """In a docstring |x| is an absolute value, not a reStructuredText substitution."""
    prose, prompt, example = "\n".join(lines).partition(">>>")
    escaped = re.sub(r"`[^`]*`|(\|)", lambda match: r"\|" if match[1] else match[0], prose)
    lines[:] = (escaped + prompt + example).split("\n")


def setup(app):
    app.connect("source-read", fold_imports)
    app.connect("source-read", label_claims)
    app.connect("doctree-resolved", stack_tables)
    app.connect("doctree-resolved", wrap_sentences)
    app.connect("autodoc-process-docstring", escape_bars)
    return {"parallel_read_safe": True}
