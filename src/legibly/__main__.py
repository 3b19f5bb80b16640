"""`python -m legibly`, which is also what `torchrun -m` starts."""

from legibly.cli import main

if __name__ == "__main__":
    main()
