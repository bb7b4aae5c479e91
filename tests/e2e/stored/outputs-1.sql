PRAGMA auto_vacuum = 2;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE frames (
        output INTEGER NOT NULL REFERENCES outputs ON DELETE CASCADE,
        start INTEGER NOT NULL,
        size INTEGER NOT NULL,
        first_line INTEGER NOT NULL,
        last_line INTEGER NOT NULL,
        head INTEGER NOT NULL,    -- belongs to the start that an oversize output keeps
        data BLOB NOT NULL);
INSERT INTO "frames" VALUES(1798888125686464251,0,33,1,2,1,X'28B52FFD2421090100737461727465640A4552524F522074686520706F6F6C20697320636C6F7365640AF18F8AF3');
CREATE TABLE holds (conversation TEXT NOT NULL, process INTEGER NOT NULL);
CREATE TABLE outputs (
        key INTEGER PRIMARY KEY,  -- the time it began, so no key recurs even in a new file
        conversation TEXT NOT NULL,
        number INTEGER NOT NULL,
        command BLOB NOT NULL,
        used INTEGER NOT NULL,
        writer INTEGER,           -- a process id, until it is closed
        complete INTEGER NOT NULL DEFAULT 0,
        stored INTEGER NOT NULL DEFAULT 0);
INSERT INTO "outputs" VALUES(1798888124763668927,'485b3bf27e29',1,X'66616C7365',1798888124792926574,NULL,1,0);
INSERT INTO "outputs" VALUES(1798888125686464251,'485b3bf27e29',2,X'636174206170702E6C6F67',1798888125720947943,NULL,1,46);
INSERT INTO "outputs" VALUES(1798888125795371295,'485b3bf27e29',3,X'746F756368206D61726B6564',1798888125802578655,NULL,1,0);
INSERT INTO "outputs" VALUES(1798888125804028377,'485b3bf27e29',4,X'74657374202D65206D61726B6564',1798888125807666713,NULL,1,0);
CREATE UNIQUE INDEX outputs_by_id ON outputs (conversation, number);
CREATE INDEX outputs_by_use ON outputs (used);
CREATE INDEX frames_in_order ON frames (output, start, size, first_line, last_line, head);
COMMIT;
