"""Images and PDFs to pixels and back, with all they carry."""
