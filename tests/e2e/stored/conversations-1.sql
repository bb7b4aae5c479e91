PRAGMA auto_vacuum = 0;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE conversations (
        id TEXT PRIMARY KEY, started REAL NOT NULL, updated REAL NOT NULL,
        question TEXT, command TEXT, owner_pid INTEGER, owner_born REAL);
INSERT INTO "conversations" VALUES('485b3bf27e29',1.79888812476409506793e+09,1.79888812580838084224e+09,'why is it failing','false',NULL,NULL);
CREATE TABLE events (
        conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
        number INTEGER NOT NULL, kind TEXT NOT NULL, body TEXT NOT NULL,
        PRIMARY KEY (conversation, number));
INSERT INTO "events" VALUES('485b3bf27e29',0,'CommandStarted','{"type":"CommandStarted","cache_id":"cmd_001","command":"false","cwd":"/srv/shop","by":"user","at":1798888124.764095}');
INSERT INTO "events" VALUES('485b3bf27e29',1,'CommandFinished','{"type":"CommandFinished","evidence":{"cache_id":"cmd_001","text":"[cmd_001: exit code 1; no output]\n","shown":[],"parts":[]},"exit_code":1,"cwd":"/srv/shop","total_bytes":0,"total_lines":0,"at":1798888124.799155}');
INSERT INTO "events" VALUES('485b3bf27e29',2,'Asked','{"type":"Asked","text":"why is it failing","cwd":"/srv/shop","attached":["cmd_001"],"at":1798888124.800117}');
INSERT INTO "events" VALUES('485b3bf27e29',3,'Replied','{"type":"Replied","message":{"text":"Looking.","calls":[{"id":"functions.call:1","name":"run_shell_command","arguments":{"command":"cat app.log"},"defect":""}],"replay":{"provider":"openai","model":"test-model","data":{"wire":"chat","prefix":"","layout":[{"text":8},{"call":0}]}}},"provider":"openai","model":"test-model","usage":{"input_tokens":831,"output_tokens":3,"cached_tokens":0,"cache_write_tokens":0},"at":1798888125.6799765}');
INSERT INTO "events" VALUES('485b3bf27e29',4,'Judged','{"type":"Judged","action":"cat app.log","level":"auto","reason":"only reads","outcome":"unasked","rule":"read","call_id":"functions.call:1","at":1798888125.6857042}');
INSERT INTO "events" VALUES('485b3bf27e29',5,'CommandStarted','{"type":"CommandStarted","cache_id":"cmd_002","command":"cat app.log","cwd":"/srv/shop","by":"model","call_id":"functions.call:1","at":1798888125.686726}');
INSERT INTO "events" VALUES('485b3bf27e29',6,'CommandFinished','{"type":"CommandFinished","evidence":{"cache_id":"cmd_002","text":"[cmd_002: exit code 0]\nstarted\nERROR the pool is closed\n","shown":[[1,2]],"parts":[]},"exit_code":0,"cwd":"/srv/shop","total_bytes":33,"total_lines":2,"call_id":"functions.call:1","at":1798888125.6982346}');
INSERT INTO "events" VALUES('485b3bf27e29',7,'Replied','{"type":"Replied","message":{"text":"","calls":[{"id":"functions.call:2","name":"get_cached_output","arguments":{"cache_id":"cmd_002","lines":"2-2"},"defect":""}],"replay":{"provider":"openai","model":"test-model","data":{"wire":"chat","prefix":"","layout":[{"call":0}]}}},"provider":"openai","model":"test-model","usage":{"input_tokens":921,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0},"at":1798888125.7046437}');
INSERT INTO "events" VALUES('485b3bf27e29',8,'ToolReturned','{"type":"ToolReturned","call_id":"functions.call:2","evidence":{"cache_id":"cmd_002","text":"cmd_002: 2 lines in all.\n2: ERROR the pool is closed","shown":[[2,2]],"parts":[]},"at":1798888125.7124352}');
INSERT INTO "events" VALUES('485b3bf27e29',9,'Replied','{"type":"Replied","message":{"text":"The pool is closed [cmd_002:2].","calls":[],"replay":null},"provider":"openai","model":"test-model","usage":{"input_tokens":1013,"output_tokens":8,"cached_tokens":0,"cache_write_tokens":0},"at":1798888125.7202923}');
INSERT INTO "events" VALUES('485b3bf27e29',10,'Cited','{"type":"Cited","citations":[{"cache_id":"cmd_002","first":2,"last":2,"lines":["ERROR the pool is closed"],"doubt":""}],"at":1798888125.7253582}');
INSERT INTO "events" VALUES('485b3bf27e29',11,'TurnEnded','{"type":"TurnEnded","ending":"answered","at":1798888125.725863}');
INSERT INTO "events" VALUES('485b3bf27e29',12,'Switched','{"type":"Switched","provider":"openai","model":"other-model","at":1798888125.7270045}');
INSERT INTO "events" VALUES('485b3bf27e29',13,'Asked','{"type":"Asked","text":"mark it","cwd":"/srv/shop","at":1798888125.732005}');
INSERT INTO "events" VALUES('485b3bf27e29',14,'Replied','{"type":"Replied","message":{"text":"","calls":[{"id":"functions.call:3","name":"write_plan","arguments":{"steps":[{"purpose":"Mark it","command":"touch marked","check":"test -e marked","undo":"rm marked"}]},"defect":""}],"replay":{"provider":"openai","model":"other-model","data":{"wire":"chat","prefix":"","layout":[{"call":0}]}}},"provider":"openai","model":"other-model","usage":{"input_tokens":1142,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0},"at":1798888125.7860568}');
INSERT INTO "events" VALUES('485b3bf27e29',15,'Planned','{"type":"Planned","steps":[{"purpose":"Mark it","command":"touch marked","check":"test -e marked","undo":"rm marked"}],"at":1798888125.7866855}');
INSERT INTO "events" VALUES('485b3bf27e29',16,'ToolReturned','{"type":"ToolReturned","call_id":"functions.call:3","note":"Saved and shown. Nothing has been run.","at":1798888125.7877913}');
INSERT INTO "events" VALUES('485b3bf27e29',17,'Replied','{"type":"Replied","message":{"text":"Low risk.","calls":[],"replay":null},"provider":"openai","model":"other-model","usage":{"input_tokens":1233,"output_tokens":3,"cached_tokens":0,"cache_write_tokens":0},"at":1798888125.7903636}');
INSERT INTO "events" VALUES('485b3bf27e29',18,'TurnEnded','{"type":"TurnEnded","ending":"answered","at":1798888125.7906947}');
INSERT INTO "events" VALUES('485b3bf27e29',19,'Judged','{"type":"Judged","action":"touch marked","level":"ask","reason":"`touch` is not known to be read-only","outcome":"unasked","rule":"touch","call_id":"step 1","at":1798888125.7947247}');
INSERT INTO "events" VALUES('485b3bf27e29',20,'CommandStarted','{"type":"CommandStarted","cache_id":"cmd_003","command":"touch marked","cwd":"/srv/shop","by":"model","call_id":"step 1","changes":true,"at":1798888125.7956355}');
INSERT INTO "events" VALUES('485b3bf27e29',21,'CommandFinished','{"type":"CommandFinished","evidence":{"cache_id":"cmd_003","text":"[cmd_003: exit code 0; no output]\n","shown":[],"parts":[]},"exit_code":0,"cwd":"/srv/shop","total_bytes":0,"total_lines":0,"call_id":"step 1","at":1798888125.8027668}');
INSERT INTO "events" VALUES('485b3bf27e29',22,'Judged','{"type":"Judged","action":"test -e marked","level":"auto","reason":"only reads","outcome":"unasked","rule":"read","call_id":"check 1","at":1798888125.8036275}');
INSERT INTO "events" VALUES('485b3bf27e29',23,'CommandStarted','{"type":"CommandStarted","cache_id":"cmd_004","command":"test -e marked","cwd":"/srv/shop","by":"model","call_id":"check 1","at":1798888125.8042438}');
INSERT INTO "events" VALUES('485b3bf27e29',24,'CommandFinished','{"type":"CommandFinished","evidence":{"cache_id":"cmd_004","text":"[cmd_004: exit code 0; no output]\n","shown":[],"parts":[]},"exit_code":0,"cwd":"/srv/shop","total_bytes":0,"total_lines":0,"call_id":"check 1","at":1798888125.807839}');
INSERT INTO "events" VALUES('485b3bf27e29',25,'Told','{"type":"Told","text":"The user ran your plan, and every check passes.","at":1798888125.8081865}');
INSERT INTO "events" VALUES('485b3bf27e29',26,'JobEnded','{"type":"JobEnded","state":"done","detail":"Every step is done, and its check passes.","at":1798888125.8083808}');
CREATE TABLE replies (
        conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
        ticket TEXT NOT NULL, body BLOB NOT NULL, PRIMARY KEY (conversation, ticket));
CREATE INDEX jobs ON events (conversation) WHERE kind = 'JobSet' AND number = 0;
CREATE INDEX conversations_by_age ON conversations (updated);
COMMIT;
