"""Adding a job's options to a program's parser, around any that the program has already."""

import argparse
from typing import Any

from imgops.batch._options import FileOptions, Option, Options, declared


class JobFlags:
    def __init__(self, parser: argparse.ArgumentParser) -> None:
        self.terms: dict[str, str] = {}  # the flag for each keyword
        self.known = {flag for action in parser._actions for flag in action.option_strings}
        self._parser, self._taken = parser, {action.dest for action in parser._actions}
        self._dests: dict[str, str] = {}
        self._defaults: dict[str, Any] = {}

        files = parser.add_argument_group("files and workers")
        help = "A picture, or a folder of pictures."
        files.add_argument(self._dest("inputs", []), nargs="*", metavar="INPUT", help=help)
        help = "The folder to write. Its subfolders mirror those of the input."
        self._add(files, "output", None, "-o", "--output", metavar="DIR", help=help)
        formats = parser.add_argument_group("reading and writing")
        for name, option in declared(Options).items():
            self._add_option(formats if name in declared(FileOptions) else files, name, option)
        reports = parser.add_argument_group("reports")
        help = "Print a line of JSON for each output."
        self._add(reports, "json", False, "--json", action="store_true", help=help)
        help = "Print only errors."
        self._add(reports, "quiet", False, "-q", "--quiet", action="store_true", help=help)

    def values(self, arguments: argparse.Namespace) -> dict[str, Any]:
        """Return the job's values by their keywords."""
        given = vars(arguments)
        return {name: given.get(dest, self._defaults[name]) for name, dest in self._dests.items()}

    def _add_option(self, group: Any, name: str, option: Option) -> None:
        default, help = option.default, option.help.replace("%", "%%")
        flags = *filter(None, [option.short_flag]), "--" + name.replace("_", "-")
        if option.switches:
            free = {
                value: each for value, each in option.switches.items() if each[0] not in self.known
            }
            group = group.add_mutually_exclusive_group() if free else group
            for value, (flag, help) in free.items():
                self._add(group, name, default, flag, action="store_const", const=value, help=help)
                self.terms[f"{name}={value!r}"] = flag
        elif option.metavar:
            help += "" if default is None else " The default is %(default)s."
            settings = {"metavar": option.metavar, "type": option.parse, "help": help}
            self._add(group, name, default, *flags, **settings)
        else:
            self._add(group, name, default, *flags, action="store_true", help=help)

    def _add(self, group: Any, name: str, default: object, *flags: str, **settings: Any) -> None:
        dest = self._dest(name, default)
        if free := [flag for flag in flags if flag not in self.known]:
            group.add_argument(*free, dest=dest, default=default, **settings)
            self.known.update(free)
            self.terms[name] = free[-1]

    def _dest(self, name: str, default: object) -> str:
        """The value goes by its keyword, unless the program keeps one of its own there."""
        if name not in self._dests:
            is_taken = name in self._taken or self._parser.get_default(name) is not None
            self._dests[name], self._defaults[name] = "imgops_" * is_taken + name, default
        return self._dests[name]
