"""What a page paints: where each image lands, and how much else there is to see."""

from dataclasses import dataclass, field, replace

import pikepdf
from pikepdf import Matrix, Object, Rectangle

from legibly.files.raster import TURNS

_TEXT = {"Tj", "TJ", "'", '"'}
_PATH = {"m", "re"}  # each starts a shape
_PAINT = {"S", "s", "f", "F", "f*", "B", "B*", "b", "b*"}
_OPERATORS = " ".join(
    {"q", "Q", "cm", "gs", "Tf", "Tr", "Do", "n", "BI", "ID", "EI"} | _TEXT | _PATH | _PAINT
)
_INVISIBLE = (3, 7)  # text rendering modes, as OCR layers use
_UNIT = Rectangle(0, 0, 1, 1)  # where an image lies before the matrix moves it
_MAX_FORMS = 10_000  # forms may call each other without end


@dataclass(frozen=True)
class Placement:
    """An image on the page as it is displayed: in points, from the top left corner."""

    image: Object
    names: tuple[str, ...]  # of the forms it lies in, and its own
    matrix: Matrix

    @property
    def box(self) -> Rectangle:
        return self.matrix.transform(_UNIT)

    @property
    def orientation(self) -> int:
        """As in EXIF. An image's columns run along (a, b), and its rows against (c, d)."""
        a, b, c, d = self.matrix.shorthand[:4]
        swap = abs(b) > abs(a)
        down, right = (b, -c) if swap else (-d, a)
        turn = swap, 1 if down > 0 else -1, 1 if right > 0 else -1
        return next(code for code, known in TURNS.items() if known == turn)


@dataclass
class Layout:
    width: float
    height: float
    matrix: Matrix  # from the page's own coordinates to points from its top left, as it is displayed
    placements: list[Placement] = field(default_factory=list)
    marks: int = 0  # visible characters and drawn shapes
    inline: float = 0  # the share of the page under images written into the content stream
    covered: float = 0  # the share painted over since the last mark
    characters: int = 0  # of the marks
    has_hidden_text: bool = False

    def mark(self, count: int) -> None:
        if count:
            self.marks, self.covered = self.marks + count, 0

    def cover(self, box: Rectangle) -> None:
        """Some programs hide recognised text by painting the scan over it."""
        self.covered += self.share(box)
        if self.covered > 0.8:
            self.has_hidden_text |= self.characters > 0
            self.marks = self.characters = 0

    def write(self, characters: int, is_visible: bool) -> None:
        if is_visible:
            self.mark(characters)
            self.characters += characters
        elif characters:
            self.has_hidden_text = True

    def share(self, box: Rectangle) -> float:
        return box.width * box.height / (self.width * self.height)

    def span(self, box: Rectangle) -> float:
        """How much of the page's width or height, whichever is more, the box takes."""
        return max(box.width / self.width, box.height / self.height)


@dataclass(frozen=True)
class _State:
    matrix: Matrix
    bytes_a_character: int = 1
    invisible_text: bool = False
    transparent: bool = False


def layout_of(page: pikepdf.Page) -> Layout:
    box = Rectangle(pikepdf.Array(page.cropbox))
    turned = Matrix().rotated(-int(page.obj.get("/Rotate", 0))) @ Matrix(1, 0, 0, -1, 0, 0)
    corner = turned.transform(box)
    layout = Layout(
        max(corner.width, 1), max(corner.height, 1), turned @ Matrix(1, 0, 0, 1, -corner.llx, -corner.lly)
    )
    forms = 0

    def walk(
        content: pikepdf.Page | Object, resources: Object, state: _State, names: tuple[str, ...]
    ) -> None:
        nonlocal forms
        saved, shapes = [], 0
        for instruction in pikepdf.parse_content_stream(content, _OPERATORS):
            operator, operands = str(instruction.operator), list(instruction.operands)
            if operator == "q":
                saved.append(state)
            elif operator == "Q" and saved:
                state = saved.pop()
            elif operator in _PATH:
                shapes += 1
            elif operator in _PAINT or operator == "n":
                layout.mark(shapes * (operator != "n"))
                shapes = 0
            elif operator in _TEXT and operands:
                characters = _length(operands[-1]) // state.bytes_a_character
                layout.write(characters, not (state.invisible_text or state.transparent))
            elif operator == "INLINE IMAGE":
                layout.inline += layout.share(state.matrix.transform(_UNIT))
            elif operator == "Do" and operands:
                drawn, path = _named(resources, "/XObject", operands[0]), (*names, str(operands[0]))
                if drawn.get("/Subtype") == "/Image":
                    layout.placements.append(Placement(drawn, path, state.matrix))
                    if not (drawn.get("/ImageMask") or "/SMask" in drawn or "/Mask" in drawn):
                        layout.cover(layout.placements[-1].box)
                elif drawn.get("/Subtype") == "/Form":
                    if (forms := forms + 1) > _MAX_FORMS:
                        raise ValueError("its forms are nested without end")
                    inside = replace(state, matrix=Matrix(drawn.get("/Matrix", Matrix())) @ state.matrix)
                    walk(drawn, drawn.get("/Resources", resources), inside, path)
            elif operands:
                state = _changed(state, operator, operands, resources)

    walk(page, page.resources, _State(layout.matrix), ())
    return layout


def _changed(state: _State, operator: str, operands: list[Object], resources: Object) -> _State:
    if operator == "cm" and len(operands) == 6:
        return replace(state, matrix=Matrix(*map(float, operands)) @ state.matrix)
    if operator == "Tr":
        return replace(state, invisible_text=operands[0] in _INVISIBLE)
    if operator == "Tf":
        composite = _named(resources, "/Font", operands[0]).get("/Subtype") == "/Type0"
        return replace(state, bytes_a_character=2 if composite else 1)
    if operator == "gs" and "/ca" in (settings := _named(resources, "/ExtGState", operands[0])):
        return replace(state, transparent=settings.ca == 0)
    return state


def _named(resources: Object, kind: str, name: Object) -> Object:
    return resources.get(kind, pikepdf.Dictionary()).get(str(name), pikepdf.Dictionary())


def _length(text: Object) -> int:
    pieces = text if isinstance(text, pikepdf.Array) else [text]
    return sum(len(bytes(piece)) for piece in pieces if isinstance(piece, pikepdf.String))
