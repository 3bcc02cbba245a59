"""What `firkin export` writes. Each kind is a module with `export(folder, prefix, output)`."""
