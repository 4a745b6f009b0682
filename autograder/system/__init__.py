"""Linux: processes, /proc, tracing, counting, and what this machine allows. It judges nothing."""
