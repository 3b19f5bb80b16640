"""Read images and PDFs as pixels, and write new pixels back without losing anything else in the file.

Start at `opening.open_document`. It gives a `Document`: an `ImageFile`, which uses the module in `codecs`
for its format, or a `pdf.pdf_file.PdfFile`.
"""
