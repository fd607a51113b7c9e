"""Naming the option that was probably meant, for people used to ImageMagick and its kin."""

import re
from collections.abc import Collection, Sequence
from difflib import get_close_matches
from itertools import pairwise
from os.path import lexists

_ELSEWHERE = {
    "strip": "--metadata none",
    **dict.fromkeys(("thumbnail", "scale", "size", "width", "height", "geometry"), "--resize"),
    **dict.fromkeys(("path", "out", "outdir"), "--output"),
    **dict.fromkeys(("force", "f"), "--overwrite"),
    "threads": "--jobs",
    "despeckle": "--median",
    "flop": "--flip horizontal",
    "unsharp": "--sharpen",
    "interlace": "--progressive",
    **dict.fromkeys(("composite", "watermark"), "--overlay"),
    **dict.fromkeys(("smartcrop", "cover"), "--fit crop"),
    **dict.fromkeys(("extent", "pad"), "--fit pad"),
    **dict.fromkeys(("colorspace", "grayscale"), "--mode"),
    **dict.fromkeys(("normalize", "contrast-stretch"), "--stretch"),
}


def misspelling(argv: Sequence[str], known: Collection[str]) -> str | None:
    """Find a mistake that argparse would misread: it takes -resize for -r, and -output for -o."""
    for word, following in pairwise([*argv, ""]):
        quality = re.fullmatch(r"-q[ =]?(\d+) ?", word if word != "-q" else f"-q {following}")
        if quality and not (word == "-q" and lexists(following)):
            return f"-q means --quiet: did you mean --quality {quality[1]}?"
        is_long = word.startswith("-") and "-" + word in known
        if word not in known and (is_long or word in ("-out", "-outdir", "-strip")):
            return unknown(word, known)
    return None


def unknown(word: str, known: Collection[str]) -> str:
    name = word.lstrip("-").partition("=")[0].lower()
    options = [option for option in known if option.startswith("--")]
    guesses = [_ELSEWHERE[name]] if _ELSEWHERE.get(name, "").split(" ")[0] in known else []
    if guesses := guesses or get_close_matches("--" + name, options, n=1, cutoff=0.75):
        return f"unknown option {word}: did you mean {guesses[0]}?"
    return f"unknown option {word} (put -- before a file of that name)"
