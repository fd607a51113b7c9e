"""``python -m imgops``."""

from imgops.batch.command import main

if __name__ == "__main__":
    raise SystemExit(main())
