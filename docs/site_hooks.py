"""MkDocs hooks: equations become MathML and notebooks become pages, so no script is needed."""

import json
import re

from latex2mathml.converter import convert
from mkdocs.structure.files import File

EQUATION = re.compile(r"^```math\n(.*?)^```", re.MULTILINE | re.DOTALL)


class Notebook(File):
    def is_documentation_page(self):
        return True


def on_files(files, config):
    for file in [file for file in files if file.src_uri.endswith(".ipynb")]:
        files.remove(file)
        files.append(Notebook(file.src_uri, file.src_dir, file.dest_dir, config.use_directory_urls))
    return files


def on_page_read_source(page, config):
    if isinstance(page.file, Notebook):
        cells = json.loads(page.file.content_string)["cells"]
        return "\n\n".join(map(cell_as_markdown, cells))
    return None


def on_page_markdown(markdown, **_):
    return EQUATION.sub(lambda found: f"<div>{convert(found[1], display='block')}</div>", markdown)


def cell_as_markdown(cell):
    source = "".join(cell["source"])
    if cell["cell_type"] == "markdown":
        return source
    return "\n\n".join([f"```python\n{source}\n```", *map(output_as_markdown, cell["outputs"])])


def output_as_markdown(output):
    data = output.get("data", {})
    if "image/png" in data:
        return f"![The cell's figure](data:image/png;base64,{data['image/png'].strip()})"
    return f"```text\n{''.join(output.get('text') or data['text/plain']).rstrip()}\n```"
