"""Which commands print no memory. The command line fences the others, and filing leaves them out."""

# Any other command may print memory, so one that is added later is covered.
PRINTS_NO_MEMORY = {"drain", "init", "install", "pause", "resume", "status", "stop", "uninstall"}
# Beside other work, the little that these print is kept with it.
PRINTS_RECEIPT = {
    *("backup", "decay", "diary-write", "doctor", "export", "fact-set", "kg-add", "kg-alias", "mine", "pin"),
    *(
        "rate",
        "rebuild",
        "remember",
        "restore",
        "retry",
        "tunnel-add",
        "unpin",
        "verify",
        "wing-merge",
        "wing-use",
    ),
}
