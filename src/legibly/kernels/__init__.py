"""Fast loops over float32 arrays, written in Python and compiled by LLVM. See docs/how-it-works.md."""
