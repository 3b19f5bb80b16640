"""Ways to fill a sheet with text."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count, takewhile

from legibly.data.pages.sheet import Pen, Sheet
from legibly.data.pages.words import amount, code, sentences, word


@dataclass(frozen=True)
class Style:
    """What a layout writes with."""

    body: Pen
    other: Pen
    """For headings, emphasis and what is filled in by hand."""
    leading: float = 1.35
    alphabet: str = ""

    @property
    def margin(self) -> float:
        return self.body.size


def baselines(sheet: Sheet, style: Style, step: float, top: float = 0) -> Iterator[float]:
    """Baselines `step` font sizes apart, from `top` down to the bottom margin."""
    first = top + style.margin + style.body.size * 0.8
    return takewhile(lambda y: y <= sheet.height - style.margin, count(first, step * style.body.size))


def flow(sheet: Sheet, style: Style, words: Iterator[str], top: float = 0, emphasis: float = 0) -> None:
    """Set `words` in lines until they or the sheet end. A share `emphasis` is in the other pen."""
    space = max(style.body.width(" "), style.body.size / 4)
    pending = next(words, None)
    for y in baselines(sheet, style, style.leading, top):
        x = style.margin
        while pending is not None:
            pen = style.other if sheet.rng.random() < emphasis else style.body
            if x > style.margin and x + pen.width(pending) > sheet.width - style.margin:
                break
            sheet.write(x, y, pending, pen)
            x += pen.width(pending) + space
            pending = next(words, None)


def prose(sheet: Sheet, style: Style, top: float = 0) -> None:
    """Running text."""
    flow(sheet, style, sentences(sheet.rng, style.alphabet), top, sheet.rng.choice([0, 0.03, 0.15]))


def digits(sheet: Sheet, style: Style) -> None:
    """Columns of amounts, and nothing else."""
    width = style.body.width("-$000,000.00") + style.body.size / 2
    for y in baselines(sheet, style, style.leading):
        for column in range(1, 1 + max(1, int((sheet.width - style.margin) / width))):
            _right(sheet, min(column * width, sheet.width - style.margin), y, amount(sheet.rng), style.body)


def table(sheet: Sheet, style: Style) -> None:
    """Words, codes and amounts between rules, with shaded and reversed rows."""
    rng, size = sheet.rng, style.body.size
    columns: list[tuple[float, float, Callable[[], str]]] = []
    left = style.margin
    while left < sheet.width - 4 * size:
        right = min(left + size * rng.uniform(5, 8), sheet.width - style.margin)
        cells = [lambda: amount(rng), lambda: code(rng), lambda: word(rng, style.alphabet).capitalize()]
        columns.append((left, right, rng.choices(cells, [4, 1, 1])[0]))
        left = right
    step, rule = style.leading + rng.uniform(0.1, 0.5), rng.uniform(0.5, 2)
    shade, ruled, boxed = rng.choice([255, rng.randint(170, 240)]), rng.random() < 0.6, rng.random() < 0.5
    for row, y in enumerate(baselines(sheet, style, step)):
        top, bottom = y - size * (step / 2 + 0.35), y + size * (step / 2 - 0.35)
        heading = rng.random() < 0.07
        pen = replace(style.other, ink=255) if heading else style.body
        fill = rng.randint(0, 120) if heading else shade if row % 2 else 255
        for left, right, cell in columns:
            sheet.rectangle((left, top, right, bottom), fill)
            text = cell()
            while pen.width(text) > right - left - size * 0.6:
                text = text[:-1]
            _right(sheet, right - size * 0.3, y, text, pen)
            if boxed:
                sheet.line([(left, top), (left, bottom)], rule)
            if ruled or boxed:
                sheet.line([(left, top), (right, top)], rule)


def receipt(sheet: Sheet, style: Style) -> None:
    """Till rolls side by side: items in capitals, prices, and rules made of characters."""
    rng, pen = sheet.rng, style.body
    rolls = max(1, round(sheet.width / (20 * pen.size)))
    for roll in range(rolls):
        left, right = (
            roll * sheet.width / rolls + style.margin,
            (roll + 1) * sheet.width / rolls - style.margin,
        )
        for y in baselines(sheet, style, style.leading, top=roll * pen.size / 3):
            if rng.random() < 0.12:
                mark = rng.choice("-=*.")
                sheet.write(left, y, mark * int((right - left) / max(1, pen.width(mark))), pen)
                continue
            item = f"{rng.randint(1, 12)} x {word(rng, style.alphabet)} {rng.choice([word(rng), code(rng)])}"
            item, price = item.upper(), amount(rng)
            while item and pen.width(f"{item}  {price}") > right - left:
                item = item[:-1]
            sheet.write(left, y, item, pen)
            _right(sheet, right, y, price, pen)


def form(sheet: Sheet, style: Style) -> None:
    """Printed labels, lines and boxes, filled in with an unsteady pen or faint pencil."""
    rng, size = sheet.rng, style.body.size
    hand = replace(style.other, size=size * rng.uniform(1, 1.4), ink=rng.choice([30, rng.randint(120, 205)]))
    for y in baselines(sheet, style, style.leading + 0.7):
        x = style.margin
        while x < sheet.width - 6 * size:
            label = word(rng, style.alphabet).capitalize() + ":"
            sheet.write(x, y, label, style.body)
            x += style.body.width(label) + size / 2
            answer = rng.choice([amount(rng), code(rng), f"{word(rng)} {word(rng)}"])
            right = x + hand.width(answer) + size * rng.uniform(0.6, 2)
            if rng.random() < 0.3:
                sheet.rectangle((x, y - 1.2 * size, right, y + 0.4 * size), ink=0)
            else:
                sheet.line([(x, y + size / 4), (right, y + size / 4)], 0.7, rng.choice([0, 150]))
            sheet.write(x + size / 3, y, answer, hand, wobble=0.03)
            x = right + size


def headlines(sheet: Sheet, style: Style) -> None:
    """Lines of every size, from small print to a poster's, some reversed out of a dark band."""
    rng, top = sheet.rng, style.margin
    sizes = [style.body.size * factor for factor in (0.8, 1, 1, 1.5, 2.2, 3.5)]
    words = sentences(rng, style.alphabet)
    while top < sheet.height:
        pen = replace(rng.choice([style.body, style.other]), size=rng.choice(sizes))
        bottom = top + pen.size * 1.3
        if rng.random() < 0.2:
            sheet.rectangle((0, top, sheet.width, bottom), rng.randint(0, 130))
            pen = replace(pen, ink=255)
        capitals, x = rng.choice([False, True]), style.margin
        while x < sheet.width:
            text = next(words).upper() if capitals else next(words)
            sheet.write(x, top + pen.size, text, pen)
            x += pen.width(text) + pen.size / 3
        top = bottom


def _right(sheet: Sheet, right: float, baseline: float, text: str, pen: Pen) -> None:
    sheet.write(right - pen.width(text), baseline, text, pen)
