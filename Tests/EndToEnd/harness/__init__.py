"""Real programs, sockets and ptys for the end-to-end tests and the benchmarks."""
