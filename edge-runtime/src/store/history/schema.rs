//! The history file, `history.sqlite3`. It is apart from the library, so that its churn cannot endanger the views.

use crate::store::database::Format;

pub(crate) const FILE_NAME: &str = "history.sqlite3";

pub(super) static FORMAT: Format = Format {
    noun: "history",
    application_id: 0x5477_4869, // "TwHi"
    migrations: &[VERSION_1, VERSION_2, VERSION_3],
    keeps_old_copy: false,
    remedy: "a running station sets it aside and begins another",
};

const VERSION_1: &str = "
    CREATE TABLE verdicts (
        id           INTEGER PRIMARY KEY AUTOINCREMENT, -- gives the order, since a board's clock may start in 1970
        time         INTEGER NOT NULL, -- milliseconds since 1970
        program      INTEGER NOT NULL,
        verdict      TEXT NOT NULL,
        reason       TEXT, -- why it was rejected; NULL if it passed
        nearest      TEXT,
        nearest_id   INTEGER,
        nearest_mark INTEGER, -- that class's mark, since a restore may give its id to another
        nearest_view INTEGER,
        score        REAL,
        error        TEXT,
        review       TEXT, -- 'taught' or 'confirmed'
        review_class INTEGER,
        review_mark  INTEGER
    ) STRICT;
    -- As a view in the library, but JPEG.
    CREATE TABLE pictures (
        verdict_id      INTEGER PRIMARY KEY REFERENCES verdicts ON DELETE CASCADE,
        source_width    INTEGER NOT NULL,
        source_height   INTEGER NOT NULL,
        source_diameter REAL NOT NULL,
        is_crop         INTEGER NOT NULL,
        is_cut_off      INTEGER NOT NULL,
        camera          TEXT,
        centre_x        REAL NOT NULL,
        centre_y        REAL NOT NULL,
        diameter        REAL NOT NULL,
        close_up        BLOB NOT NULL,
        scene           BLOB NOT NULL
    ) STRICT;
";

/// From this version on, a review may also be `not-a-part`, `named` or `bad`.
const VERSION_2: &str = "
    ALTER TABLE verdicts ADD COLUMN part_id INTEGER; -- NULL where there was no part
    ALTER TABLE verdicts ADD COLUMN number INTEGER; -- counts from 1 at each start
    ALTER TABLE verdicts ADD COLUMN rival TEXT;
    ALTER TABLE verdicts ADD COLUMN program_name TEXT;
    ALTER TABLE verdicts ADD COLUMN lot TEXT;
    ALTER TABLE verdicts ADD COLUMN overruled TEXT; -- why its pass pulse was withheld or cut short
    ALTER TABLE verdicts ADD COLUMN review_addition INTEGER; -- the id of the view, mark or bad part that its review rests on
    ALTER TABLE verdicts ADD COLUMN difference REAL;
    ALTER TABLE verdicts ADD COLUMN cause TEXT;
    ALTER TABLE verdicts ADD COLUMN explanation TEXT;
    ALTER TABLE verdicts ADD COLUMN is_mirrored INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX verdicts_by_time ON verdicts (time);
    CREATE INDEX verdicts_by_lot ON verdicts (lot) WHERE lot NOT NULL;
    ALTER TABLE pictures ADD COLUMN belt_mark TEXT; -- JSON: how the finder would know the thing again
    CREATE TABLE heat_maps (
        verdict_id INTEGER PRIMARY KEY REFERENCES pictures ON DELETE CASCADE,
        picture    BLOB NOT NULL -- JPEG
    ) STRICT;
    CREATE TABLE transitions (
        id     INTEGER PRIMARY KEY,
        time   INTEGER NOT NULL,
        kind   TEXT NOT NULL, -- 'start', 'ready', 'not-ready', 'fault', 'cleared' or 'stop'
        fault  TEXT NOT NULL,
        detail TEXT NOT NULL
    ) STRICT;
";

/// From this version on, a transition may also be `clock`. Its detail is by how many milliseconds the clock was stepped,
/// and the times since the last start have been moved by as much.
const VERSION_3: &str = "
    ALTER TABLE transitions ADD COLUMN after_verdict INTEGER; -- for a start, the id of the last verdict before it
    ALTER TABLE verdicts ADD COLUMN failed TEXT; -- the names of the checks that it failed, with spaces between
    ALTER TABLE verdicts ADD COLUMN rival_mark INTEGER;
    ALTER TABLE verdicts ADD COLUMN gauges TEXT; -- JSON
    ALTER TABLE verdicts ADD COLUMN measures TEXT; -- JSON: x, y, angle, length, width, and their unit
    ALTER TABLE verdicts ADD COLUMN chute INTEGER;
    CREATE TABLE frames (
        verdict_id INTEGER PRIMARY KEY REFERENCES verdicts ON DELETE CASCADE,
        picture    BLOB NOT NULL -- the camera's whole frame, as JPEG
    ) STRICT;
    ALTER TABLE pictures ADD COLUMN place_x REAL;
    ALTER TABLE pictures ADD COLUMN place_y REAL;
    ALTER TABLE pictures ADD COLUMN detail BLOB;
    ALTER TABLE verdicts ADD COLUMN answer INTEGER; -- the same for all that were reviewed together, and higher for later ones
    ALTER TABLE verdicts ADD COLUMN review_run INTEGER; -- the id of the library's change, if a run has taught it
    UPDATE verdicts SET answer = id WHERE review NOT NULL;
    UPDATE verdicts SET answer = first FROM
        (SELECT review_addition AS addition, review_mark AS mark, min(id) AS first FROM verdicts
         WHERE review IN ('taught', 'named') GROUP BY 1, 2)
    WHERE review = 'named' AND review_addition = addition AND review_mark = mark;
    CREATE INDEX verdicts_by_answer ON verdicts (answer) WHERE answer NOT NULL;
    -- What a station takes up again after a restart.
    CREATE TABLE memory (
        id    INTEGER PRIMARY KEY CHECK (id = 1),
        state TEXT NOT NULL -- JSON: the counts since their reset, and any run that is going on
    ) STRICT;
";
