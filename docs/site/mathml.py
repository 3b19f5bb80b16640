"""A Sphinx extension that writes formulas as MathML, which browsers show without a script from elsewhere."""

from docutils import nodes
from math_core import LatexToMathML
from sphinx.application import Sphinx
from sphinx.writers.html5 import HTML5Translator

_converter = LatexToMathML()


def _write_formula(translator: HTML5Translator, node: nodes.Element) -> None:
    is_block = isinstance(node, nodes.math_block)
    formula = _converter.convert_with_local_state(node.astext(), displaystyle=is_block)
    translator.body.append(f'<div class="math">{formula}</div>' if is_block else formula)
    raise nodes.SkipNode


def setup(app: Sphinx) -> None:
    app.add_html_math_renderer("mathml", (_write_formula, None), (_write_formula, None))
