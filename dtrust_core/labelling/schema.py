"""The job store's schema. A released format is immutable: append a migration instead."""

FORMAT_1 = (
    """CREATE TABLE jobs (
        id TEXT PRIMARY KEY,
        owner TEXT NOT NULL,
        created TEXT NOT NULL,
        name TEXT NOT NULL,
        builtin TEXT,
        label TEXT,
        ignored TEXT NOT NULL,
        options TEXT NOT NULL,
        strategy TEXT NOT NULL
    )""",
    # A separate table, so that listing and updating jobs never reads a large file.
    """CREATE TABLE files (
        job TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
        data BLOB NOT NULL
    )""",
    """CREATE TABLE classes (
        position INTEGER PRIMARY KEY,
        job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        name TEXT NOT NULL,
        UNIQUE (job, name)
    )""",
    """CREATE TABLE answers (
        position INTEGER PRIMARY KEY,
        job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        row INTEGER NOT NULL,
        label TEXT
    )""",
    "CREATE INDEX jobs_by_owner ON jobs (owner)",
    "CREATE INDEX answers_by_row ON answers (job, row)",
)
FORMAT_2 = (
    "ALTER TABLE jobs ADD COLUMN settings TEXT",
    "ALTER TABLE jobs ADD COLUMN pass TEXT",
    "UPDATE jobs SET pass = lower(hex(randomblob(16)))",
    "ALTER TABLE answers ADD COLUMN guess TEXT",
    "ALTER TABLE answers ADD COLUMN blind_check TEXT",
    """CREATE TABLE renames (
        position INTEGER PRIMARY KEY,
        job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        old TEXT NOT NULL,
        new TEXT
    )""",
    """CREATE TABLE guests (
        job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        owner TEXT NOT NULL,
        PRIMARY KEY (job, owner)
    )""",
)
FORMAT_3 = (
    "ALTER TABLE jobs ADD COLUMN blind_check TEXT",
    "ALTER TABLE jobs ADD COLUMN check_end_revision TEXT",
    """CREATE TABLE cleared_rows (
        job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        row INTEGER NOT NULL,
        PRIMARY KEY (job, row)
    )""",
)
MIGRATIONS = (FORMAT_1, FORMAT_2, FORMAT_3)  # MIGRATIONS[n] upgrades format n to n + 1
FORMAT_VERSION = len(MIGRATIONS)
