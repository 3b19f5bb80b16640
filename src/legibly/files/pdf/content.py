"""Read a page's drawing commands: where each image lands, and how much else is visible."""

from dataclasses import dataclass, field, replace

import pikepdf
from pikepdf import Matrix, Object, Rectangle

from legibly.files.raster import ORIENTATIONS

# The operators that matter here (ISO 32000-1, table A.1).
_SHOW_TEXT = {"Tj", "TJ", "'", '"'}
_START_SHAPE = {"m", "re"}
_PAINT = {"S", "s", "f", "F", "f*", "B", "B*", "b", "b*"}
_CLIP = {"W", "W*"}
_OTHERS = {"q", "Q", "cm", "gs", "Tf", "Tr", "Do", "n", "BI", "ID", "EI"}
_OPERATORS = " ".join(_SHOW_TEXT | _START_SHAPE | _PAINT | _CLIP | _OTHERS)

_INVISIBLE = (3, 7)  # the text rendering modes that OCR layers use
_UNIT_SQUARE = Rectangle(0, 0, 1, 1)  # where an image lies before the matrix moves it
_MAX_FORMS = 10_000  # form XObjects may draw each other without end
_WHOLE_PAGE = 0.8  # images that cover this share of the page hide what was drawn before them


@dataclass(frozen=True)
class Placement:
    """An image on the page as it is displayed: in points, from the top left corner."""

    image: Object
    names: tuple[str, ...]  # of the form XObjects that it lies in, and then its own
    matrix: Matrix  # from the unit square to the page
    clip: Rectangle  # nothing of it is shown outside this
    order: int  # how many images the page draws before it

    @property
    def box(self) -> Rectangle:
        return self.matrix.transform(_UNIT_SQUARE)

    @property
    def orientation(self) -> int:
        """The nearest EXIF orientation. An image's x runs along (a, b), and its y against (c, d)."""
        a, b, c, d = self.matrix.shorthand[:4]
        swap = abs(b) > abs(a)
        down, right = (b, -c) if swap else (-d, a)
        turn = swap, 1 if down > 0 else -1, 1 if right > 0 else -1
        return next(code for code, known in ORIENTATIONS.items() if known == turn)

    @property
    def area(self) -> float:
        """In square points. It is less than that of `box` if the image is tilted."""
        a, b, c, d = self.matrix.shorthand[:4]
        return abs(a * d - b * c)


@dataclass
class PageContent:
    """What a page draws. Sizes are in points."""

    width: float
    height: float
    matrix: Matrix  # from the page's own coordinates to points from its top left, as it is displayed
    placements: list[Placement] = field(default_factory=list)
    marks: int = 0  # the number of visible characters and shapes
    inline_share: float = 0  # the share of the page under images written into the content stream
    has_hidden_text: bool = False
    _characters: int = 0  # how many of the marks are characters
    _covered_share: float = 0  # of the page, by images drawn since the last mark

    def share(self, box: Rectangle) -> float:
        """The box's area over the page's."""
        return box.width * box.height / (self.width * self.height)

    def span(self, box: Rectangle) -> float:
        """How much of the page's width or height, whichever is more, the box takes."""
        return max(box.width / self.width, box.height / self.height)

    def add_marks(self, count: int) -> None:
        if count:
            self.marks, self._covered_share = self.marks + count, 0

    def add_text(self, characters: int, is_visible: bool) -> None:
        if is_visible:
            self.add_marks(characters)
            self._characters += characters
        elif characters:
            self.has_hidden_text = True

    def add_image(self, placement: Placement) -> None:
        """Some programs hide their OCR text by painting the scan over it. Such text is not counted."""
        self.placements.append(placement)
        image = placement.image
        if not (image.get("/ImageMask") or "/SMask" in image or "/Mask" in image):
            self._covered_share += self.share(placement.box)
        if self._covered_share > _WHOLE_PAGE:
            self.has_hidden_text |= self._characters > 0
            self.marks = self._characters = 0


@dataclass(frozen=True)
class _GraphicsState:
    matrix: Matrix
    clip: Rectangle  # only rectangular clipping paths are followed, as croppers write them
    bytes_per_character: int = 1
    invisible_text: bool = False
    transparent: bool = False

    def clipped(self, rectangle: Rectangle) -> "_GraphicsState":
        return replace(self, clip=self.clip & self.matrix.transform(rectangle))


def content_of(page: pikepdf.Page) -> PageContent:
    """Follow a page's content stream, and those of the form XObjects that it draws."""
    turned = Matrix().rotated(-int(page.obj.get("/Rotate", 0))) @ Matrix(1, 0, 0, -1, 0, 0)
    box = turned.transform(Rectangle(pikepdf.Array(page.cropbox)))
    content = PageContent(
        max(box.width, 1), max(box.height, 1), turned @ Matrix().translated(-box.llx, -box.lly)
    )
    forms = 0

    def walk(
        stream: pikepdf.Page | Object, resources: Object, state: _GraphicsState, names: tuple[str, ...]
    ) -> None:
        nonlocal forms
        saved: list[_GraphicsState] = []
        shapes: list[list[Object]] = []  # the operands that started each shape of the current path
        for instruction in pikepdf.parse_content_stream(stream, _OPERATORS):
            operator, operands = str(instruction.operator), list(instruction.operands)
            if operator == "q":
                saved.append(state)
            elif operator == "Q" and saved:
                state = saved.pop()
            elif operator in _START_SHAPE:
                shapes.append(operands)
            elif operator in _CLIP and [len(each) for each in shapes] == [4]:  # a single `re`
                x, y, width, height = map(float, shapes[0])
                state = state.clipped(Rectangle(x, y, x + width, y + height))
            elif operator in _PAINT or operator == "n":  # "n" ends a path without painting it
                content.add_marks(0 if operator == "n" else len(shapes))
                shapes = []
            elif operator in _SHOW_TEXT and operands:
                characters = _byte_count(operands[-1]) // state.bytes_per_character
                content.add_text(characters, not (state.invisible_text or state.transparent))
            elif operator == "INLINE IMAGE":
                content.inline_share += content.share(state.matrix.transform(_UNIT_SQUARE))
            elif operator == "Do" and operands:
                drawn, path = _resource(resources, "/XObject", operands[0]), (*names, str(operands[0]))
                if drawn.get("/Subtype") == "/Image":
                    content.add_image(
                        Placement(drawn, path, state.matrix, state.clip, len(content.placements))
                    )
                elif drawn.get("/Subtype") == "/Form":
                    if (forms := forms + 1) > _MAX_FORMS:
                        raise ValueError("its forms are nested without end")
                    walk(drawn, drawn.get("/Resources", resources), _inside_form(state, drawn), path)
            elif operands:
                state = _after(state, operator, operands, resources)

    walk(page, page.resources, _GraphicsState(content.matrix, Rectangle(0, 0, box.width, box.height)), ())
    return content


def _inside_form(state: _GraphicsState, form: Object) -> _GraphicsState:
    state = replace(state, matrix=Matrix(form.get("/Matrix", Matrix())) @ state.matrix)
    box = form.get("/BBox")
    return state.clipped(Rectangle(box)) if isinstance(box, pikepdf.Array) and len(box) == 4 else state


def _after(state: _GraphicsState, operator: str, operands: list[Object], resources: Object) -> _GraphicsState:
    """The state after an operator that sets the matrix, the text mode, the font or the opacity."""
    if operator == "cm" and len(operands) == 6:
        return replace(state, matrix=Matrix(*map(float, operands)) @ state.matrix)
    if operator == "Tr":
        return replace(state, invisible_text=operands[0] in _INVISIBLE)
    if operator == "Tf":
        composite = _resource(resources, "/Font", operands[0]).get("/Subtype") == "/Type0"
        return replace(state, bytes_per_character=2 if composite else 1)
    if operator == "gs" and "/ca" in (settings := _resource(resources, "/ExtGState", operands[0])):
        return replace(state, transparent=settings.ca == 0)
    return state


def _resource(resources: Object, category: str, name: Object) -> Object:
    """An empty dictionary if there is none of that name."""
    return resources.get(category, pikepdf.Dictionary()).get(str(name), pikepdf.Dictionary())


def _byte_count(text: Object) -> int:
    """The length of a string, or of the strings in an array that also holds spacings."""
    pieces = text if isinstance(text, pikepdf.Array) else [text]
    return sum(len(bytes(piece)) for piece in pieces if isinstance(piece, pikepdf.String))
