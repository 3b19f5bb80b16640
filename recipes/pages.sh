#!/usr/bin/env bash
# Make the pages that the shipped model is trained on: recipes/pages.sh PDFS DATASETS [MATERIAL]
#
# DATASETS gets one dataset of about 480 MB for each core. MATERIAL holds the fonts and photos, and is
# fetched if it does not exist.
set -euo pipefail

pdfs=${1:?Give a folder of PDFs}
datasets=${2:?Give the folder to make}
material=${3:-datasets/material}

[ -d "$material" ] || "$(dirname "$0")/fetch.sh" "$material"
cores=$(getconf _NPROCESSORS_ONLN)
seq "$cores" | xargs -P "$cores" -I SEED \
    legibly dataset "$material/photos" "$pdfs" --pages 7 --generated 280 --fonts "$material/fonts" \
    --seed SEED -o "$datasets/SEED"
