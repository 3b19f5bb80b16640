"""Composed scenes with and without text. Since we place the text, its labels cost nothing."""
