"""Sphinx's settings for the manual. `python tasks.py docs` builds it, with the repository as its source."""

import sys
from pathlib import Path

import legibly

sys.path.append(str(Path(__file__).parent))  # for lesson_pages and mathml

project = html_title = "Legibly"
release = legibly.__version__
extensions = ["mathml", "myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

root_doc = "docs/index"
include_patterns = ["docs/**.md", "lessons/*.py", "CHANGELOG.md", "CONTRIBUTING.md"]
exclude_patterns = [".*", "build", "datasets", "out", "runs"]  # large folders, which are not worth a search

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3  # so that links to headings are written as on GitHub
smartquotes_action = "D"  # dashes only: curly quotes would spoil the primes in shapes such as H'×W'

nb_custom_formats = {".py": "lesson_pages.as_notebook"}
nb_execution_mode = "force"
nb_execution_in_temp = True
nb_execution_raise_on_error = True
nb_execution_timeout = -1  # none, since some cells train a network
nb_merge_streams = True

default_role = "code"  # for `name` in a docstring
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_typehints = "none"  # the docstrings give shapes, which say more
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_math_renderer = "mathml"
html_favicon = "../../src/legibly/web/static/icon.svg"
html_static_path = html_css_files = ["site.css"]
html_extra_path = ["index.html"]
html_copy_source = html_show_copyright = False
