"""The steps. Each is a class on `base.BaseStep`, and declares its own flag for the command."""
