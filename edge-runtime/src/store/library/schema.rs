//! The library file, `library.sqlite3`. A backup is a file of the same format.

use crate::store::database::Format;

pub(super) const FILE_NAME: &str = "library.sqlite3";

pub(super) static FORMAT: Format = Format {
    noun: "library",
    application_id: 0x5477_4c62, // "TwLb"
    migrations: &[VERSION_1, VERSION_2, VERSION_3],
    keeps_old_copy: true,
    remedy: "`edge-runtime restore` brings back a backup",
};

const VERSION_1: &str = "
    CREATE TABLE classes (
        id   INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused
        name TEXT NOT NULL UNIQUE,
        mark INTEGER NOT NULL -- random; tells it from another library's class of the same id
    ) STRICT;
    CREATE TABLE views (
        id              INTEGER PRIMARY KEY AUTOINCREMENT,
        class_id        INTEGER NOT NULL REFERENCES classes ON DELETE CASCADE,
        taught_at       INTEGER NOT NULL DEFAULT (unixepoch()),
        source_width    INTEGER NOT NULL,
        source_height   INTEGER NOT NULL,
        source_diameter REAL NOT NULL, -- as captured, before any rescale
        is_crop         INTEGER NOT NULL, -- whether the part fills so much of the picture that it may be a crop
        is_cut_off      INTEGER NOT NULL, -- whether the part touched the edge
        camera          TEXT, -- its make, where it tells one
        shift           REAL, -- how many times their taught size parts seemed at the time, if they seemed changed
        centre_x        REAL NOT NULL, -- the part's circle, in the close-up's pixels
        centre_y        REAL NOT NULL,
        diameter        REAL NOT NULL,
        close_up        BLOB NOT NULL, -- PNG
        scene           BLOB NOT NULL  -- PNG
    ) STRICT;
    CREATE INDEX views_by_class ON views (class_id);
    -- A cache: every row can be made again from its view.
    CREATE TABLE embeddings (
        view_id  INTEGER NOT NULL REFERENCES views ON DELETE CASCADE,
        model    TEXT NOT NULL, -- the model's checksum
        checksum BLOB NOT NULL, -- SHA-256 of features
        features BLOB NOT NULL, -- little-endian f32: the size, then one embedding for each rotation
        UNIQUE (view_id, model)
    ) STRICT;
    -- A view's size is multiplied by each of its rescales, and it has the geometry of the last.
    CREATE TABLE rescales (
        id          INTEGER PRIMARY KEY AUTOINCREMENT,
        factor      REAL NOT NULL,
        width       INTEGER, -- NULL if a crop was measured
        height      INTEGER,
        camera      TEXT,
        newest_view INTEGER NOT NULL -- in the library at the time
    ) STRICT;
    CREATE TABLE rescaled (
        rescale_id INTEGER NOT NULL REFERENCES rescales ON DELETE CASCADE,
        view_id    INTEGER NOT NULL REFERENCES views ON DELETE CASCADE,
        PRIMARY KEY (view_id, rescale_id)
    ) STRICT;
    -- The last one that fits the model and the treatment of size applies.
    CREATE TABLE calibrations (
        id           INTEGER PRIMARY KEY,
        model        TEXT NOT NULL, -- the model's checksum
        ignores_size INTEGER NOT NULL,
        threshold    REAL NOT NULL
    ) STRICT;
    CREATE TABLE programs (
        id     INTEGER PRIMARY KEY AUTOINCREMENT, -- 0 accepts every class
        name   TEXT NOT NULL UNIQUE,
        tuning TEXT NOT NULL -- JSON
    ) STRICT;
    INSERT INTO programs VALUES (0, 'all', '{}');
    CREATE TABLE accepted (
        program_id INTEGER NOT NULL REFERENCES programs ON DELETE CASCADE,
        class_id   INTEGER NOT NULL REFERENCES classes ON DELETE CASCADE,
        PRIMARY KEY (class_id, program_id)
    ) STRICT;
    -- One row.
    CREATE TABLE station (
        program_id INTEGER NOT NULL REFERENCES programs,
        is_locked  INTEGER NOT NULL
    ) STRICT;
    INSERT INTO station VALUES (0, 0);
    CREATE TABLE changes (
        id      INTEGER PRIMARY KEY, -- gives the order, since a board's clock may start in 1970
        made_at INTEGER NOT NULL DEFAULT (unixepoch()),
        origin  TEXT NOT NULL,
        action  TEXT NOT NULL,
        subject TEXT NOT NULL,
        detail  TEXT NOT NULL
    ) STRICT;
";

/// From this version on, a program's tuning may also hold the sizes of parts, masks, `margin`, `whole` and `parts`.
/// Cached features may end in a NaN and the outline's three numbers, and a model's checksum in `+outline`.
const VERSION_2: &str = "
    -- Program 0's serves every program that has none of its own.
    CREATE TABLE learnt_belts (
        program_id INTEGER PRIMARY KEY REFERENCES programs ON DELETE CASCADE,
        learnt_at  INTEGER NOT NULL DEFAULT (unixepoch()),
        checksum   BLOB NOT NULL, -- SHA-256 of belt
        belt       BLOB NOT NULL  -- begins with a version of its own
    ) STRICT;
    -- Things that a person has said are no parts. Program 0's hold in every program.
    CREATE TABLE belt_marks (
        id         INTEGER PRIMARY KEY AUTOINCREMENT,
        program_id INTEGER NOT NULL REFERENCES programs ON DELETE CASCADE,
        marked_at  INTEGER NOT NULL DEFAULT (unixepoch()),
        mark       TEXT NOT NULL, -- JSON
        close_up   BLOB NOT NULL  -- JPEG
    ) STRICT;
    ALTER TABLE station ADD COLUMN lot TEXT;
    -- Whether the score covers the outline. A library that version 1 has used keeps its scores.
    ALTER TABLE station ADD COLUMN is_upgraded INTEGER NOT NULL DEFAULT 0;
    UPDATE station SET is_upgraded = NOT EXISTS (SELECT 1 FROM classes) AND NOT EXISTS (SELECT 1 FROM changes);
    ALTER TABLE station ADD COLUMN mm_per_pixel REAL;
    ALTER TABLE station ADD COLUMN scaled_after INTEGER NOT NULL DEFAULT 0; -- the last rescale then; a later one voids it
    ALTER TABLE classes ADD COLUMN threshold REAL;
    -- A class's last trial of each kind. A restore empties it.
    CREATE TABLE trials (
        class_id  INTEGER NOT NULL REFERENCES classes ON DELETE CASCADE,
        kind      TEXT NOT NULL, -- 'good' or 'bad'
        parts     INTEGER NOT NULL,
        passed    INTEGER NOT NULL,
        change_id INTEGER NOT NULL REFERENCES changes,
        PRIMARY KEY (class_id, kind)
    ) STRICT;
    -- A class from version 1 keeps its behaviour. A new one is made with 1.
    ALTER TABLE classes ADD COLUMN looks_closely INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE classes ADD COLUMN sensitivity INTEGER NOT NULL DEFAULT 50;
    CREATE TABLE paintings (
        view_id INTEGER PRIMARY KEY REFERENCES views ON DELETE CASCADE,
        dabs    TEXT NOT NULL -- JSON
    ) STRICT;
    -- As views.
    CREATE TABLE bad_parts (
        id              INTEGER PRIMARY KEY AUTOINCREMENT,
        class_id        INTEGER NOT NULL REFERENCES classes ON DELETE CASCADE,
        marked_at       INTEGER NOT NULL DEFAULT (unixepoch()),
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
    -- How each of the latest changes is taken back. A restore empties it, and so does a backup in its copy.
    CREATE TABLE undoings (
        change_id INTEGER PRIMARY KEY REFERENCES changes ON DELETE CASCADE,
        kind      TEXT NOT NULL,
        step      TEXT NOT NULL -- JSON
    ) STRICT;
    CREATE INDEX undoings_by_kind ON undoings (kind);
    -- Each value of each row that such a change removed.
    CREATE TABLE discarded (
        change_id INTEGER NOT NULL REFERENCES undoings ON DELETE CASCADE,
        source    TEXT NOT NULL, -- the table
        line      INTEGER NOT NULL, -- the row
        field     TEXT NOT NULL,
        value     ANY
    ) STRICT;
    CREATE INDEX discarded_by_change ON discarded (change_id, source, line);
    -- Only in a backup: 'settings' as TOML, 'model' as its file, and 'left-out' as lines of text.
    CREATE TABLE setup (
        name     TEXT PRIMARY KEY,
        contents BLOB NOT NULL
    ) STRICT;
";

/// From this version on, a model's checksum has an ending, so that earlier calibrations do not apply. A restore keeps
/// the undoings of earlier ones, and `setup` may name a settings file that is `waiting` for its place.
const VERSION_3: &str = "
    -- Good parts that limits are learnt from. As views, but JPEG, and the close-up has the source's resolution.
    CREATE TABLE samples (
        id              INTEGER PRIMARY KEY AUTOINCREMENT,
        class_id        INTEGER NOT NULL REFERENCES classes ON DELETE CASCADE,
        part_id         INTEGER, -- of a part that the class has settled on; NULL for one of a run
        newest_view     INTEGER NOT NULL, -- in the library at the time
        last_rescale    INTEGER NOT NULL, -- the same; only later ones correct its size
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
        scene           BLOB NOT NULL,
        place_x         REAL, -- the part's centre in the camera's picture, if that is known
        place_y         REAL,
        detail          BLOB, -- where the close-up is reduced, the same at the source's resolution, as JPEG
        UNIQUE (class_id, part_id)
    ) STRICT;
    ALTER TABLE views ADD COLUMN place_x REAL;
    ALTER TABLE views ADD COLUMN place_y REAL;
    ALTER TABLE views ADD COLUMN detail BLOB;
    ALTER TABLE bad_parts ADD COLUMN place_x REAL;
    ALTER TABLE bad_parts ADD COLUMN place_y REAL;
    ALTER TABLE bad_parts ADD COLUMN detail BLOB;
    CREATE INDEX bad_parts_by_class ON bad_parts (class_id);

    -- Gauges, painted areas and pick points. Each keeps the picture that it was drawn on, as a view, and so outlives that.
    -- The rows of `paintings` count among them, and move here before their view goes or a drawing changes.
    CREATE TABLE drawings (
        id              INTEGER PRIMARY KEY AUTOINCREMENT,
        class_id        INTEGER NOT NULL REFERENCES classes ON DELETE CASCADE,
        shape           TEXT NOT NULL, -- JSON, in shares of the close-up's width and height
        name            TEXT, -- these three are a gauge's
        number          INTEGER,
        tolerance       TEXT, -- JSON; NULL if it is learnt
        last_rescale    INTEGER,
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
        scene           BLOB NOT NULL,
        place_x         REAL,
        place_y         REAL,
        detail          BLOB,
        UNIQUE (class_id, name)
    ) STRICT;
    DELETE FROM undoings WHERE kind = 'painting';
    CREATE TABLE chutes (
        program_id INTEGER NOT NULL REFERENCES programs ON DELETE CASCADE,
        class_id   INTEGER NOT NULL REFERENCES classes ON DELETE CASCADE,
        chute      INTEGER NOT NULL,
        PRIMARY KEY (class_id, program_id)
    ) STRICT;
    ALTER TABLE station ADD COLUMN lens TEXT; -- JSON: from pixels to millimetres, if a chessboard has set the scale
    ALTER TABLE station ADD COLUMN robot TEXT; -- JSON: the points of a robot's frame
    ALTER TABLE station ADD COLUMN robot_after INTEGER NOT NULL DEFAULT 0; -- as scaled_after
    ALTER TABLE views ADD COLUMN repeats INTEGER; -- the id of an earlier view of the very same part
    ALTER TABLE bad_parts ADD COLUMN last_rescale INTEGER; -- NULL if that is not known
    ALTER TABLE classes ADD COLUMN settled INTEGER NOT NULL DEFAULT 0; -- on how many of its samples from the line
    ALTER TABLE classes ADD COLUMN doubted_view INTEGER; -- its newest view, when its views were odd among those
    ALTER TABLE changes ADD COLUMN undoes INTEGER; -- the change that this one took back
    -- Every trial and challenge. Like the log, it is the station's own, and nothing is ever taken out of it.
    CREATE TABLE trial_records (
        id         INTEGER PRIMARY KEY,
        class_mark INTEGER, -- NULL for bad parts that were like no class
        class_name TEXT, -- at the time
        kind       TEXT NOT NULL, -- 'good' or 'bad'
        parts      INTEGER NOT NULL,
        passed     INTEGER NOT NULL,
        change_id  INTEGER NOT NULL REFERENCES changes, -- its own entry
        state      INTEGER NOT NULL, -- the last change before it that could alter a verdict
        conditions TEXT NOT NULL, -- the model, the program and the values in force
        digest     BLOB -- of its pictures, if they were files
    ) STRICT;
    INSERT INTO trial_records SELECT NULL, mark, name, kind, parts, passed, change_id, change_id, '', NULL
    FROM trials JOIN classes ON id = class_id WHERE parts > 0 ORDER BY change_id;
    DROP TABLE trials;

    -- The first release's classes had no close look. They get one, unless somebody has turned it off. A change of
    -- sensitivity alone was logged as 'off' too, so the log is asked only where no undoing tells more.
    WITH RECURSIVE names (class_id, name, before) AS (
        SELECT id, name, (SELECT max(id) + 1 FROM changes) FROM classes
        UNION SELECT class_id, subject, changes.id FROM names
              JOIN changes ON action = 'rename' AND detail = 'to ' || name AND changes.id < before
    )
    UPDATE classes SET looks_closely = 1
    WHERE NOT (SELECT is_upgraded FROM station) AND NOT coalesce(
        (SELECT max(NOT step ->> '$.new.on'
                    AND (step ->> '$.old.on' OR step ->> '$.old.sensitivity' = step ->> '$.new.sensitivity'))
         FROM undoings WHERE kind = 'close-look' AND step ->> 'class' = classes.id),
        id IN (SELECT class_id FROM names JOIN changes
               ON action = 'set-close-look' AND detail = 'off' AND subject = name AND changes.id < before));
    UPDATE discarded SET value = 1 WHERE field = 'looks_closely' AND NOT (SELECT is_upgraded FROM station);
    DELETE FROM discarded WHERE change_id IN (SELECT change_id FROM undoings WHERE kind = 'upgrade');
    DELETE FROM undoings WHERE kind = 'upgrade';
    UPDATE station SET is_upgraded = 1;
    INSERT INTO changes (origin, action, subject, detail)
    SELECT 'upgrade', 'upgrade', '', concat_ws('; ', 'scores have changed, so try good and bad parts',
        (SELECT group_concat(format('the class %s keeps its threshold of %s', name, threshold), '; ')
         FROM classes WHERE threshold NOT NULL),
        (SELECT group_concat(format('the program %s keeps its threshold of %s', name, tuning ->> 'threshold'), '; ')
         FROM programs WHERE json_valid(tuning) AND tuning ->> 'threshold' NOT NULL),
        'a threshold in the settings file is kept',
        (SELECT group_concat(format('the calibrated threshold of %.4f no longer applies', threshold), '; ')
         FROM calibrations))
    WHERE EXISTS (SELECT 1 FROM classes);
";
