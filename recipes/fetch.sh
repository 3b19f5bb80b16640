#!/usr/bin/env bash
# Unpack Debian's fonts and pictures into FOLDER/fonts, FOLDER/photos and FOLDER/backgrounds:
#     recipes/fetch.sh FOLDER
# It needs apt-get but not root. On another system, fill those folders by hand.
set -euo pipefail

folder=$(realpath -m "${1:?Give the folder to make}")

fonts=(
    # Office and book faces
    liberation2 urw-base35 crosextra-carlito crosextra-caladea lmodern linuxlibertine ebgaramond
    sil-charis paratype vollkorn freefont-ttf roboto-slab
    # Screens, signs and tills
    open-sans roboto-unhinted lato oxygen league-spartan quicksand inconsolata ocr-a ocr-b
    3270 anonymous-pro courier-prime firacode go hack hermit jetbrains-mono mononoki noto-mono
    # Handwriting
    comic-neue dkg-handwriting breip humor-sans dancingscript kristi kaushanscript rufscript sjfonts
    ecolier-court
    # Chinese, Japanese, Arabic, Devanagari and Thai
    wqy-microhei ipafont-mincho hosny-amiri lohit-deva tlwg-loma-ttf
)
# Symbols, ornaments, hairlines, and the many near-copies of Latin Modern that would crowd out the rest.
unwanted='D050000L|Symbols|-math|_K\.|_I\.|Quran|Hairline|Thin|Lato-(Heavy|Medium|Semi)|ipamp|OCRB[EFLX]|lm[a-z]+([5-9]|12|17)-|lm[a-z]+(lt|slant|unsl|dunh|prop|cond)'
unwanted+='|Pro Minus|Go-[BIMS][^o]|Go-Bold|(Fira|JetBrains).*-(Extra|Medium|Semi|Retina|.*Italic)'

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
apt-get download -qq "${fonts[@]/#/fonts-}" lomiri-wallpapers-16.04 lomiri-wallpapers-20.04
for package in *.deb; do dpkg -x "$package" unpacked; done
apt-get download -qq mate-backgrounds mypaint-data-extras plasma-workspace-wallpapers ukui-wallpapers
for package in lomiri* mate* mypaint* plasma* ukui*; do dpkg -x "$package" wallpapers; done
apt-get download -qq tuxpaint-stamps-default
dpkg -x tuxpaint* objects

mkdir -p made/fonts made/photos made/backgrounds
find unpacked -type f | grep -E '\.(ttf|otf|ttc)$' | grep -vE "$unwanted" | xargs -d '\n' mv -t made/fonts
# Shrunk, the photos are sharp to the pixel.
python - <<'PYTHON'
from pathlib import Path
from random import Random

from PIL import Image

for number, path in enumerate(sorted(Path("unpacked/usr/share/backgrounds").glob("*.jpg"))):
    for side in 600, 1100:
        photo = Image.open(path).convert("L")
        photo.thumbnail((side, side))
        # A subfolder counts as one document, so these do not crowd the PDFs out of validation.
        (folder := Path("made/photos", str(side))).mkdir(exist_ok=True)
        photo.save(folder / f"{number}.jpg", quality=92)

# One size of each wallpaper, without those that bear text or are drawn by their alpha channel.
unwanted = "screenshot", "ubuntukylin", "GreenTraditional", "Elephants_", "Ubuntu-Mate", "MATE-Stripes", "Silk", "Spring", "Waves"
paths = [path for path in sorted(Path("wallpapers").rglob("*.[jp][pn]g")) if not path.is_symlink()]
pictures = {str(path).split("/contents")[0]: path for path in paths if not any(word in path.name for word in unwanted)}
for number, path in enumerate(pictures.values()):
    picture = Image.open(path).convert("RGB")
    picture.thumbnail((2000, 2000))
    picture.save(f"made/backgrounds/{number}.jpg", quality=95)

# Wallpapers show few everyday things, so some are strewn with cut-out photos of them.
kinds = "animals", "clothes", "food", "hobbies", "household", "people", "plants", "vehicles"
objects = sorted(path for kind in kinds for path in Path("objects/usr/share/tuxpaint/stamps", kind).rglob("*.png"))
rng = Random(0)
for number in range(70):
    picture = Image.open(f"made/backgrounds/{rng.randrange(len(pictures))}.jpg").resize((1400, 1400))
    for path in rng.sample(objects, rng.randint(20, 120)):
        thing = Image.open(path).convert("RGBA").rotate(rng.choice([0, rng.gauss(0, 30)]), Image.BICUBIC, expand=True)
        picture.paste(thing, (rng.randint(-100, 1300), rng.randint(-100, 1300)), thing)
    picture.save(f"made/backgrounds/objects-{number}.jpg", quality=95)
PYTHON
mkdir -p "$(dirname "$folder")"
mv made "$folder"
