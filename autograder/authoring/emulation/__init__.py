"""`./lab emulate`: grades the course's own solutions on another processor or kernel, in QEMU."""
