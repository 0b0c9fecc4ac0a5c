-- What a transcript itself says of an entry. They are part of the record.

ALTER TABLE entries ADD COLUMN branch TEXT;                         -- the git branch at the time, if known
ALTER TABLE entries ADD COLUMN headless INTEGER NOT NULL DEFAULT 0; -- 1 if a program, not a person, ran the session
ALTER TABLE entries ADD COLUMN rewound INTEGER NOT NULL DEFAULT 0;  -- 1 if the user went back to before it
