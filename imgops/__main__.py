"""The ``imgops`` program, which is also ``python -m imgops``."""

import gc


def main() -> int:
    """Run the command. Looking for garbage among modules would add a fifth to a short job."""
    gc.disable()
    from imgops._core import system
    from imgops.batch import command

    gc.freeze()
    gc.enable()
    system.write_utf8()
    try:
        return command.main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    raise SystemExit(main())
