"""The pictures in a PDF: find them, decode them, and put them back where they were."""
