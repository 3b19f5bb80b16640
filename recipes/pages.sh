#!/usr/bin/env bash
# Make the dataset that the shipped model is trained on: recipes/pages.sh PDF_FOLDER DATASET [FONT_FOLDER]
#
# If FONT_FOLDER does not exist, Debian's fonts are unpacked into it, which needs apt-get but not root.
# On another system, fill it with any fonts first.
set -euo pipefail

pdfs=${1:?Give a folder of PDFs}
dataset=${2:?Give the folder to make}
fonts=${3:-datasets/fonts}

packages=(
    # Office and book faces
    liberation2 urw-base35 crosextra-carlito crosextra-caladea lmodern linuxlibertine ebgaramond
    sil-charis paratype vollkorn freefont-ttf roboto-slab
    # Screens, signs and tills
    open-sans roboto-unhinted lato oxygen league-spartan quicksand inconsolata ocr-a ocr-b
    # Handwriting
    comic-neue dkg-handwriting breip humor-sans dancingscript kristi kaushanscript rufscript sjfonts
    ecolier-court
    # Chinese, Japanese, Arabic, Devanagari and Thai
    wqy-microhei ipafont-mincho hosny-amiri lohit-deva tlwg-loma-ttf
)
# Symbols, ornaments, hairlines, and the many near-copies of Latin Modern that would crowd out the rest.
unwanted='D050000L|Symbols|-math|_K\.|_I\.|Quran|Hairline|Thin|OCRB[EFLX]|lm[a-z]+([5-9]|12|17)-|lm[a-z]+(lt|slant|unsl|dunh|prop|cond)'

if [ ! -d "$fonts" ]; then
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    (
        cd "$scratch"
        apt-get download -qq "${packages[@]/#/fonts-}"
        for package in *.deb; do dpkg -x "$package" unpacked; done
        mkdir chosen
        find unpacked -type f | grep -E '\.(ttf|otf|ttc)$' | grep -vE "$unwanted" | xargs -d '\n' mv -t chosen
    )
    mkdir -p "$(dirname "$fonts")"
    mv "$scratch/chosen" "$fonts"
fi

legibly dataset "$pdfs" --pages 12 --generated 700 --fonts "$fonts" -o "$dataset"
