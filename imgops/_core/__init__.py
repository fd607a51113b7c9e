"""What every operation builds on: arguments, pictures in and out, borders, threads, dispatch."""
