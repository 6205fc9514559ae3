PRAGMA application_id = 1684371059;
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE recorder_info (
    -- Facts about the file itself: `id`, its random id.
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO recorder_info VALUES('id','378476224d710f3600d20438977448f6');
CREATE TABLE event_log (
    -- Record: the header of every event, chained by hash. It holds no free text.
    id             INTEGER PRIMARY KEY, -- 1, 2, 3 without holes
    key            BLOB,                -- makes a repeat harmless; NULL for an event that cannot arrive twice
    at             TEXT NOT NULL,       -- when it happened, ISO 8601 UTC
    recorded_at    TEXT NOT NULL,       -- when it was stored
    origin         TEXT NOT NULL,       -- hook, import, mcp, cli, api or watch
    kind           TEXT NOT NULL,       -- such as prompt, tool.start, tool.end
    workspace_id   INTEGER NOT NULL,
    session_id     TEXT,
    step_id        INTEGER,             -- the first event of its step; NULL if it is part of none
    facts          TEXT,                -- JSON of numbers, ids and fixed words, which outlive an erasure
    payload_digest BLOB,                -- SHA-256 of salt and body; NULL without a payload
    hash           BLOB NOT NULL        -- SHA-256 of the previous hash, this header and the file changes
);
INSERT INTO event_log VALUES(1,NULL,'2026-12-25T07:13:07.451Z','2026-12-25T07:13:07.451Z','cli','workspace.create',1,NULL,NULL,'{"uid":"cc4d368b68d37f87038bb14e006a8e22"}',X'bfc19bac143f01a8305d3c088ff0eea8e93b40b97055033dd471ace35ee961f5',X'6ab894e5bbc7cb15e3c3664f9598ae31d395c428d5e791f2de7ae6b5680d4077');
INSERT INTO event_log VALUES(2,NULL,'2026-12-25T07:13:07.466Z','2026-12-25T07:13:07.466Z','cli','git',1,NULL,NULL,'{"commit":null,"reflog_size":0}',X'86f8c807eec6fc998c8fcc3761acb4250858ca916f46888b4a82307eb723a435',X'e91fb29a5612ab3917291f033de55a9be5bd77a2212fe6908de72671f9befd99');
INSERT INTO event_log VALUES(3,NULL,'2026-12-25T07:13:07.466Z','2026-12-25T07:13:07.466Z','cli','snapshot',1,NULL,3,'{"first":true}',X'823292be46ef06559a140e08ad84d2a534422e8418a0484f9bbd2e030a2b1762',X'1016f7e58b38ecc8b2c6eff66e26c8273a639cc4403c12447933e058d27a997e');
INSERT INTO event_log VALUES(4,NULL,'2026-12-25T07:13:07.514Z','2026-12-25T07:13:07.514Z','api','session.start',1,'54ec973c2364a32a',NULL,'{"pid":31923,"process_started":915748}',X'991a5d0e1ce2512217ce3b3016ca4523ac40adab688f7f8abf0d75e17a0ff984',X'9654a5aa9b102d154395b6691a20ad1c0875102e9de27c8bfc35955b725eafdc');
INSERT INTO event_log VALUES(5,NULL,'2026-12-25T07:13:07.517Z','2026-12-25T07:13:07.517Z','api','prompt',1,'54ec973c2364a32a',5,NULL,X'ff7b624da70c2e85f8cc3250571e907023760651b269fadc4817cf9b95330d73',X'0b8e651a075234d080879de171b7322165e23cd217b34d984bda7776b608877d');
INSERT INTO event_log VALUES(6,NULL,'2026-12-25T07:13:07.531Z','2026-12-25T07:13:07.531Z','cli','plan.update',1,NULL,6,'{"plan":1,"status_now":"draft","count":2,"worded":[1,2]}',X'49bfeafb12144855b6351a1a256aed7a49076a9d71eba834c78429efaf765844',X'dd9772ca37a32f6e36fc444e21469119a12d35e7998a0b826fda0bc8c8ba85d2');
INSERT INTO event_log VALUES(7,NULL,'2026-12-25T07:13:07.537Z','2026-12-25T07:13:07.537Z','cli','plan.update',1,NULL,7,'{"plan":1,"status_now":"running","count":2,"tasks":{"1":{"status":"running","started":7}}}',X'922dbd1520c1e7c98a3af94b2a59bb104e974ca72e769e6312c82052235fb89a',X'408f817286f73c67f8ef2ef0fc5b5a73300bd7d34e9f9742c4785710bce509a7');
INSERT INTO event_log VALUES(8,X'ab6bf292fa830befa6574687d72219fd','2026-12-25T07:13:07.540Z','2026-12-25T07:13:07.540Z','api','tool.start',1,'54ec973c2364a32a',8,'{"status":"running","effect":"any"}',X'05ee32af9b97ceaa825f7c82751b8933c5cd74f3dc57bf1ca339f2c2f592b19e',X'0e5c4db56ec43499afbb5bc31f3ba93bb5e84b3f3da319b07fac362c7d962b45');
INSERT INTO event_log VALUES(9,X'c391a1087294142f85d01809b11e910f','2026-12-25T07:13:07.544Z','2026-12-25T07:13:07.544Z','api','tool.end',1,'54ec973c2364a32a',8,'{"status":"ok"}',NULL,X'b20a37e1daebf8b4cd57471ccf17ee42248b1cdac70faf3d045096a32949f764');
INSERT INTO event_log VALUES(10,X'4447235c1741f40625f1cfc2198e8622','2026-12-25T07:13:07.547Z','2026-12-25T07:13:07.547Z','api','tool.start',1,'54ec973c2364a32a',10,'{"status":"running","effect":"any"}',X'969fb879358e316948a1a07cb9750e2285361936e809abfe54dcbfb10114033b',X'71bdc9d46edbf3db57de318df9cb22e38e096559924f61049d549644491187c4');
INSERT INTO event_log VALUES(11,X'd90ab684dc5b31716a25fb161b72567f','2026-12-25T07:13:07.556Z','2026-12-25T07:13:07.556Z','api','tool.end',1,'54ec973c2364a32a',10,'{"status":"ok"}',NULL,X'f522b5f3950b56e72ec65f18e4ad03f0fe457393bafa8c75f05dae78e94046fa');
INSERT INTO event_log VALUES(12,X'7b87b263b8ffa1d0f6130f0a055f4e36','2026-12-25T07:13:07.559Z','2026-12-25T07:13:07.559Z','api','tool.start',1,'54ec973c2364a32a',12,'{"status":"running","effect":"any"}',X'2acb5653ed25d211b1b4e8a8a690b4bc367fb2fbee3127842d2394f1df097d4f',X'468000b97bc2f47278140705062dfd9049bd6fc62b5ee23574985ac71087dba6');
INSERT INTO event_log VALUES(13,X'e5785dbf3911209f06e62c9e1ed4808b','2026-12-25T07:13:07.563Z','2026-12-25T07:13:07.563Z','api','tool.end',1,'54ec973c2364a32a',12,'{"status":"ok"}',NULL,X'97233c6d546940cb379d127baec6e8478521be1d3e814a3d1d75fbe013464b0b');
INSERT INTO event_log VALUES(14,X'b5f8305700cc00fb47644e8b3f70f00b','2026-12-25T07:13:07.563Z','2026-12-25T07:13:07.563Z','api','usage',1,'54ec973c2364a32a',NULL,'{"response":"2793f20cc5bb9267272be11421ee655d","tokens":[100,40,20]}',X'c1b689ffc101c21a7601b54dd7de23cd3f56eec301f177b2441faa9c3cb5b968',X'e3ccf7023b2492f9545c9e31ab0bdc70fca05c5a4f1f42f009d96c060c3e6022');
INSERT INTO event_log VALUES(15,NULL,'2026-12-25T07:13:07.564Z','2026-12-25T07:13:07.564Z','api','message',1,'54ec973c2364a32a',15,'{"role":"assistant"}',X'8d5e454dca68e4352eb4bed0aca9d2a5bf947ec7fc7caca3c22b8dc174aa1857',X'f18118caf65c2d8ff8ad5c88578163d7aad6636d78e39f4e118b6ace8fe072eb');
INSERT INTO event_log VALUES(16,NULL,'2026-12-25T07:13:07.592Z','2026-12-25T07:13:07.592Z','cli','undo',1,NULL,16,'{"status":"running"}',X'aa940ee4d11f224ba56b3e3141220fde1c807348155dcd1cb06fc0a4ce997b75',X'146dcf961743612af94b9fb55241b422320ce7ae23fe74f97c31b0253d101c02');
INSERT INTO event_log VALUES(17,NULL,'2026-12-25T07:13:07.593Z','2026-12-25T07:13:07.593Z','cli','write.plan',1,NULL,16,NULL,X'dd1131fb95349f31bb7968a58fdf53b33e14f96a828427c62c2f5d7d6976e064',X'679f26fc6398107791d52c784ae65bee8ecab3f7f7b837c181d2d93cd7678d1d');
INSERT INTO event_log VALUES(18,NULL,'2026-12-25T07:13:07.603Z','2026-12-25T07:13:07.603Z','cli','files',1,NULL,16,NULL,NULL,X'7cb92d4eeea80fc6ad3bd2df514c4fc70065018618a6b35fd37253a1b3529768');
INSERT INTO event_log VALUES(19,NULL,'2026-12-25T07:13:07.604Z','2026-12-25T07:13:07.604Z','cli','write.end',1,NULL,16,'{"status":"ok","reversed":[12]}',NULL,X'41e71e529db7681424cfedbd9fd14befc74da3a0a11b23eea22801218a652d43');
INSERT INTO event_log VALUES(20,NULL,'2026-12-25T07:13:07.625Z','2026-12-25T07:13:07.625Z','cli','plan.update',1,NULL,20,'{"plan":1,"status_now":"running","count":2,"tasks":{"1":{"status":"done","finished":20,"step":20}}}',X'59fa3e4ba47c30ccf7b81c4e899c9b741f1150076bc19963420ed726b16e0ffa',X'8eec8d2bb7f6bb6e687b0b1e8177c40ca9d8fcfe5e72b1e42e892d662deaaef0');
INSERT INTO event_log VALUES(21,NULL,'2026-12-25T07:13:07.634Z','2026-12-25T07:13:07.634Z','cli','note',1,NULL,21,'{"note":"decision"}',X'227e38e2d0b59ee469ffea3844a331b364c024f187bc4bff0bb1a7b032786a30',X'a2d8b10934e57fb5ceb588ca27ceabd95efab7304c1dd342495cf7525856380f');
INSERT INTO event_log VALUES(22,NULL,'2026-12-25T07:13:07.641Z','2026-12-25T07:13:07.641Z','cli','state.set',1,NULL,NULL,'{"scope":"workspace","slot":"463748be056ca6eefcf3ddf432dec590"}',X'8abcb74d9523d874ff6cd4e6a69a11377efe1ac10c033ebd49351d36153c453e',X'46d83d207c38228c33ae0d1b3a1c0a20cc49794c2d7fc29a6b59b000e85a855b');
INSERT INTO event_log VALUES(23,NULL,'2026-12-25T07:13:07.652Z','2026-12-25T07:13:07.652Z','cli','outside',1,NULL,23,NULL,X'9cf61d2660b6423a189ac21968633ae9b2587c4cbdb78044061768c4ec2d90d7',X'a6572f8f8c06764a34038819a607c6319556bd270e3e4032cbf1e07cdeaae9bc');
INSERT INTO event_log VALUES(24,NULL,'2026-12-25T07:13:07.653Z','2026-12-25T07:13:07.653Z','cli','snapshot',1,NULL,24,NULL,X'68f622de0c2b3cc9f113c6bf06513b2b3e5d8ce4616d0916b6bd7448be0483de',X'93b0e3cca73f4968a7692ccfd3fe24f09e3afc3d77d721c2f0fa01740935a3d9');
INSERT INTO event_log VALUES(25,NULL,'2026-12-25T07:13:07.694Z','2026-12-25T07:13:07.694Z','cli','workspace.create',2,NULL,NULL,'{"uid":"c180461bf704bd8c53db93657a2da1dd","parent":1,"base_event":24,"base_step":24,"base_commit":null}',X'd620f7e51d2ac4c9e6f2a83158637ee7efec1b25a4f3998d00d775a08ef01cba',X'573d60278c1512b2f9fed62cf7d666a756a9dcd891da924f7c5a3fe6f6541d46');
INSERT INTO event_log VALUES(26,NULL,'2026-12-25T07:13:07.696Z','2026-12-25T07:13:07.696Z','cli','snapshot',2,NULL,26,'{"first":true}',X'c5227430fcc03748aa948a03e3f35348077c2f1a65336239ab9ad73385bc4d0d',X'573e22a90cae42aec45db0b34cc7de46447ac9d57852e28a3b4cff28808e00ea');
INSERT INTO event_log VALUES(27,NULL,'2026-12-25T07:13:07.710Z','2026-12-25T07:13:07.710Z','cli','outside',2,NULL,27,NULL,X'8b09e5d014486592a9bad7bbf0c9e386ffaf1d0b94d926abf113259eba3fff7f',X'0603b3568e7a93b97f9165db8800a5dae99c2ac0a525bcac8cdf1f5972a571b1');
INSERT INTO event_log VALUES(28,NULL,'2026-12-25T07:13:07.714Z','2026-12-25T07:13:07.714Z','cli','merge',1,NULL,28,'{"source_workspace":2,"source_event":27,"status":"running"}',X'b665f4a02998c2e839c560188679f85d03eb401cb08c5a19741da05230409c61',X'8e13a72bd48a09f76daafd83008a15569522cd807140318f382c56f21f7fdfd3');
INSERT INTO event_log VALUES(29,NULL,'2026-12-25T07:13:07.714Z','2026-12-25T07:13:07.714Z','cli','write.plan',1,NULL,28,NULL,X'42e3f884167a89144a6080ccc15b57da0793f0cfe8ed33572f93afa17a66fc2f',X'd148c44fd314ba6c629ba09995c48979447d933742cf89e6530d3f24e5194f3e');
INSERT INTO event_log VALUES(30,NULL,'2026-12-25T07:13:07.716Z','2026-12-25T07:13:07.716Z','cli','files',1,NULL,28,NULL,NULL,X'd05ebd70fa1263957b00a88ee2cfcda764abb95f196e331b76e5df8ce7e6a8f3');
INSERT INTO event_log VALUES(31,NULL,'2026-12-25T07:13:07.716Z','2026-12-25T07:13:07.716Z','cli','write.end',1,NULL,28,'{"status":"ok","reversed":[]}',NULL,X'976174f572d5086a2955a936f977bfa55b2eefd220dcde1de40aa3df6bc10ced');
INSERT INTO event_log VALUES(32,NULL,'2026-12-25T07:13:07.767Z','2026-12-25T07:13:07.767Z','cli','erase',1,NULL,32,'{"payloads":{"5":"0b440adb6b86d423b4a4370606a3e3af9d0dc40670af7ef5e05412e85f67c221"},"contents":[]}',X'a418942263e03053ad58a79249fe81389531d978866cb069638d9e34b76885ee',X'c7b54d032f242d02f5a8d446696523bbe228a2ba021f8da3f47418e5e9e0401f');
CREATE TABLE event_payloads (
    -- Record: the text of an event, kept apart so that it can be erased without breaking the chain.
    event_id INTEGER PRIMARY KEY REFERENCES event_log,
    salt     BLOB NOT NULL, -- goes with the body, so that an erased one cannot be guessed from its digest
    body     TEXT NOT NULL  -- a JSON object, secrets masked
);
INSERT INTO event_payloads VALUES(1,X'ab9c1e2591bd2945c60450c05d7ad0e4','{"name":"main","path":"/tmp/example-doy2f3lp/shop"}');
INSERT INTO event_payloads VALUES(2,X'9ac16e08a64e30848a7c4b683607d756','{"branch":"main"}');
INSERT INTO event_payloads VALUES(3,X'f1f1e66f1649f51d738f15e7de1b6262','{"message":"first snapshot","summary":"first snapshot","author":"Example"}');
INSERT INTO event_payloads VALUES(4,X'7aa5c66dedfa11c1778a81899f23d056','{"agent":"example","external_id":"first","host":"example"}');
INSERT INTO event_payloads VALUES(5,X'9bea2bf7b5159617ed8eeaad66fa9a24','{"text":"Add coupons; the code word is [erased]","author":"Example"}');
INSERT INTO event_payloads VALUES(6,X'f6abcb9bde9f7553f4a001419d74b04f','{"summary":"new plan: Add coupons","title":"Add coupons","author":"Example","tasks":{"1":{"title":"Write them","description":"","files":[],"external_id":null},"2":{"title":"Test them","description":"","files":[],"external_id":null}}}');
INSERT INTO event_payloads VALUES(7,X'046e291d4de80932a60836b668fc2d27','{"summary":"start task 1: Write them","author":"Example"}');
INSERT INTO event_payloads VALUES(8,X'810733966f77e40537f8fe5eb44188c9','{"tool":"shell","call_id":"50ebbe8ed0bab91c","command":"echo ''# coupons'' >> shop/cart.py; chmod +x shop/cart.py","input":{"command":"echo ''# coupons'' >> shop/cart.py; chmod +x shop/cart.py"}}');
INSERT INTO event_payloads VALUES(10,X'0f39bb4c10d809c2adbf840f9071579e','{"tool":"shell","call_id":"dfc2fbeba06f2ba9","command":"mkdir empty; ln -s shop/cart.py link; echo x > \"$(printf ''odd\\\\name'')\"","input":{"command":"mkdir empty; ln -s shop/cart.py link; echo x > \"$(printf ''odd\\\\name'')\""}}');
INSERT INTO event_payloads VALUES(12,X'eb0e2f33e28ce7685c458c1780ebc75f','{"tool":"shell","call_id":"791e5eaac0103f00","command":"rm .env big","input":{"command":"rm .env big"}}');
INSERT INTO event_payloads VALUES(14,X'81f1e9630d1c480d240022e4c7e4f67d','{"model":"example-model"}');
INSERT INTO event_payloads VALUES(15,X'eabb834c2dbcc29649ddd6ab66fcc7d4','{"text":"Coupons are in."}');
INSERT INTO event_payloads VALUES(16,X'79f3070b1547e1fdfe7a036f52f8ec8a','{"summary":"undo step 12","author":"Example"}');
INSERT INTO event_payloads VALUES(17,X'672b2a5056e2c39eb0ce5cc1462291e0','{"writes":[[".env",null,["e5244d6f01389ecb8993959f6639601941103ed49cfc47d8b4e944391c92a0d3",33188,10]],["big",null,["aed631133f55254a37dd24dde3d1d1b7ada614c85fb953520d5dcb7d4b8ff2e5",33188,1500000]]],"kind":"undo","summary":"undo step 12","request":"bf13aaa4d109c040c1183920d38f30e9","reverses":{"12":[".env","big"]},"in_part":[],"merged":[],"uncertain":[],"omitted":{},"notes":[]}');
INSERT INTO event_payloads VALUES(20,X'25ea083599b3cc27fa8144bd92532cc4','{"summary":"finish task 1: Write them","author":"Example"}');
INSERT INTO event_payloads VALUES(21,X'7f37f2cbf15cac351d5c882238ddf00b','{"text":"Keep prices whole","author":"Example","summary":"decision: Keep prices whole"}');
INSERT INTO event_payloads VALUES(22,X'4f2279c2353f4ea371b80fa04b891114','{"key":"port","value":8080}');
INSERT INTO event_payloads VALUES(23,X'273feb78051094a5807ffba670ac48b5','{"author":"Example"}');
INSERT INTO event_payloads VALUES(24,X'cf187f0a54942f4a530d2a29d5dc9433','{"name":"kept","message":"A save point","summary":"kept: A save point","author":"Example"}');
INSERT INTO event_payloads VALUES(25,X'6613cb9fecc9b831c40b6dd393961fad','{"name":"side","path":"/tmp/example-doy2f3lp/side"}');
INSERT INTO event_payloads VALUES(26,X'811a705c17a051793416c1512b24ac00','{"message":"first snapshot","summary":"first snapshot","author":"Example"}');
INSERT INTO event_payloads VALUES(27,X'0f1a30fc2b4afcdceaae0b6c8611a51f','{"author":"Example"}');
INSERT INTO event_payloads VALUES(28,X'70b91a68a1b12a85c83c22f3f62c3243','{"summary":"merge side","author":"Example"}');
INSERT INTO event_payloads VALUES(29,X'e05f56c7d6ad0b3fbdd7b635f7556812','{"writes":[["side.txt",null,["47a9168d537500bda393728f21901c45d9a1493a405d06d6114c1095df1c80b9",33188,14]]],"kind":"merge","summary":"merge side","request":"6cd58c8c6fe993268e7853f222d3e1e0","reverses":{},"in_part":[],"merged":[],"uncertain":[],"omitted":{},"notes":[]}');
INSERT INTO event_payloads VALUES(32,X'7ce217ecb899a16fcb9adb373d5ae203','{"summary":"erase a text","author":"Example"}');
CREATE TABLE erased_payloads (
    -- Record: the event that first erased each payload, in whole or in part.
    event_id     INTEGER PRIMARY KEY REFERENCES event_log,
    tombstone_id INTEGER NOT NULL REFERENCES event_log
);
INSERT INTO erased_payloads VALUES(5,32);
CREATE TABLE change_log (
    -- Record: what an event saw change on disk. A workspace's files at an event are the last change of each path.
    event_id     INTEGER NOT NULL REFERENCES event_log,
    path         BLOB NOT NULL,    -- relative to the workspace, exact bytes
    workspace_id INTEGER NOT NULL, -- as in the event
    step_id      INTEGER NOT NULL, -- as in the event
    change       TEXT NOT NULL,    -- added, modified, deleted, revealed or skipped
    old_sha256   BLOB,             -- as sha256, before the change
    old_mode     INTEGER,
    old_size     INTEGER,
    sha256       BLOB,             -- of the bytes or a link's target; empty for a folder; NULL if absent or not captured
    mode         INTEGER,          -- st_mode, type included; NULL if absent
    size         INTEGER,          -- bytes
    certain      INTEGER NOT NULL, -- 0 if another step may have made the change
    private      INTEGER NOT NULL, -- 1 if the content is for restoring only
    reason       TEXT,             -- why skipped: too_large, unreadable or ignored; or `named`: ignored, but named by a tool
    escaped_path TEXT,             -- the path as it is shown, where that differs from its bytes
    PRIMARY KEY (event_id, path)
) WITHOUT ROWID;
INSERT INTO change_log VALUES(3,X'2e656e76',1,3,'added',NULL,NULL,NULL,X'e5244d6f01389ecb8993959f6639601941103ed49cfc47d8b4e944391c92a0d3',33188,10,1,1,NULL,NULL);
INSERT INTO change_log VALUES(3,X'2e67697469676e6f7265',1,3,'added',NULL,NULL,NULL,X'69aa73cf5bc3377a7d97f2e8d2bb773195815efe225af7f1be6f5b9306bbe14f',33188,5,1,0,NULL,NULL);
INSERT INTO change_log VALUES(3,X'626967',1,3,'added',NULL,NULL,NULL,X'aed631133f55254a37dd24dde3d1d1b7ada614c85fb953520d5dcb7d4b8ff2e5',33188,1500000,1,0,NULL,NULL);
INSERT INTO change_log VALUES(3,X'73686f70',1,3,'added',NULL,NULL,NULL,X'',16877,0,1,0,NULL,NULL);
INSERT INTO change_log VALUES(3,X'73686f702f636172742e7079',1,3,'added',NULL,NULL,NULL,X'4858393361add30d0301fb999a770f5c57f0f5077ec6ead4770e4b0238d7a01e',33188,340,1,0,NULL,NULL);
INSERT INTO change_log VALUES(9,X'73686f702f636172742e7079',1,8,'modified',X'4858393361add30d0301fb999a770f5c57f0f5077ec6ead4770e4b0238d7a01e',33188,340,X'181a4ac413f01922de0cd340573ae1f496a11a627cc098acd3f15cb6d04d4f88',33261,350,1,0,NULL,NULL);
INSERT INTO change_log VALUES(11,X'656d707479',1,10,'added',NULL,NULL,NULL,X'',16877,0,1,0,NULL,NULL);
INSERT INTO change_log VALUES(11,X'6c696e6b',1,10,'added',NULL,NULL,NULL,X'bad5c66e005e13f70c63843824fc085ae6fcc6e59dd516837f0eee20e95668b3',41471,12,1,0,NULL,NULL);
INSERT INTO change_log VALUES(11,X'6f64645c6e616d65',1,10,'added',NULL,NULL,NULL,X'73cb3858a687a8494ca3323053016282f3dad39d42cf62ca4e79dda2aac7d9ac',33188,2,1,0,NULL,'odd\\name');
INSERT INTO change_log VALUES(13,X'2e656e76',1,12,'deleted',X'e5244d6f01389ecb8993959f6639601941103ed49cfc47d8b4e944391c92a0d3',33188,10,NULL,NULL,NULL,1,1,NULL,NULL);
INSERT INTO change_log VALUES(13,X'626967',1,12,'deleted',X'aed631133f55254a37dd24dde3d1d1b7ada614c85fb953520d5dcb7d4b8ff2e5',33188,1500000,NULL,NULL,NULL,1,0,NULL,NULL);
INSERT INTO change_log VALUES(18,X'2e656e76',1,16,'added',NULL,NULL,NULL,X'e5244d6f01389ecb8993959f6639601941103ed49cfc47d8b4e944391c92a0d3',33188,10,1,1,NULL,NULL);
INSERT INTO change_log VALUES(18,X'626967',1,16,'added',NULL,NULL,NULL,X'aed631133f55254a37dd24dde3d1d1b7ada614c85fb953520d5dcb7d4b8ff2e5',33188,1500000,1,0,NULL,NULL);
INSERT INTO change_log VALUES(23,X'6e6f7465732e747874',1,23,'added',NULL,NULL,NULL,X'ccc6730b7fa7e27b02f876e3d915a8e95113167c47ccc18a8e41d27a26ada363',33188,8,1,0,NULL,NULL);
INSERT INTO change_log VALUES(26,X'2e67697469676e6f7265',2,26,'added',NULL,NULL,NULL,X'69aa73cf5bc3377a7d97f2e8d2bb773195815efe225af7f1be6f5b9306bbe14f',33188,5,1,0,NULL,NULL);
INSERT INTO change_log VALUES(26,X'626967',2,26,'added',NULL,NULL,NULL,X'aed631133f55254a37dd24dde3d1d1b7ada614c85fb953520d5dcb7d4b8ff2e5',33188,1500000,1,0,NULL,NULL);
INSERT INTO change_log VALUES(26,X'656d707479',2,26,'added',NULL,NULL,NULL,X'',16877,0,1,0,NULL,NULL);
INSERT INTO change_log VALUES(26,X'6c696e6b',2,26,'added',NULL,NULL,NULL,X'bad5c66e005e13f70c63843824fc085ae6fcc6e59dd516837f0eee20e95668b3',41471,12,1,0,NULL,NULL);
INSERT INTO change_log VALUES(26,X'6e6f7465732e747874',2,26,'added',NULL,NULL,NULL,X'ccc6730b7fa7e27b02f876e3d915a8e95113167c47ccc18a8e41d27a26ada363',33188,8,1,0,NULL,NULL);
INSERT INTO change_log VALUES(26,X'6f64645c6e616d65',2,26,'added',NULL,NULL,NULL,X'73cb3858a687a8494ca3323053016282f3dad39d42cf62ca4e79dda2aac7d9ac',33188,2,1,0,NULL,'odd\\name');
INSERT INTO change_log VALUES(26,X'73686f70',2,26,'added',NULL,NULL,NULL,X'',16877,0,1,0,NULL,NULL);
INSERT INTO change_log VALUES(26,X'73686f702f636172742e7079',2,26,'added',NULL,NULL,NULL,X'181a4ac413f01922de0cd340573ae1f496a11a627cc098acd3f15cb6d04d4f88',33261,350,1,0,NULL,NULL);
INSERT INTO change_log VALUES(27,X'736964652e747874',2,27,'added',NULL,NULL,NULL,X'47a9168d537500bda393728f21901c45d9a1493a405d06d6114c1095df1c80b9',33188,14,1,0,NULL,NULL);
INSERT INTO change_log VALUES(30,X'736964652e747874',1,28,'added',NULL,NULL,NULL,X'47a9168d537500bda393728f21901c45d9a1493a405d06d6114c1095df1c80b9',33188,14,1,0,NULL,NULL);
CREATE TABLE contents (
    -- Contents: one version of a file, or one piece of a large version.
    id        INTEGER PRIMARY KEY,
    sha256    BLOB NOT NULL UNIQUE,        -- of the plain bytes
    size      INTEGER NOT NULL,            -- of the plain bytes
    codec     TEXT NOT NULL,               -- raw; zstd; zstd-prefix, with the base's bytes as prefix; or pieces
    base_id   INTEGER REFERENCES contents, -- for zstd-prefix
    depth     INTEGER NOT NULL,            -- at most this many bases lie beneath it
    stored_at TEXT NOT NULL,
    data      BLOB NOT NULL                -- empty for pieces
);
INSERT INTO contents VALUES(1,X'e5244d6f01389ecb8993959f6639601941103ed49cfc47d8b4e944391c92a0d3',10,'raw',NULL,0,'2026-12-25T07:13:07.464Z',X'4d4f44453d746573740a');
INSERT INTO contents VALUES(2,X'69aa73cf5bc3377a7d97f2e8d2bb773195815efe225af7f1be6f5b9306bbe14f',5,'raw',NULL,0,'2026-12-25T07:13:07.464Z',X'2e656e760a');
INSERT INTO contents VALUES(3,X'ea25f289c968cddbdd57319de7efcf0f90ef3e47a6316c314f3e6aa9f4c6ca5d',1048576,'zstd',NULL,0,'2026-12-25T07:13:07.464Z',X'28b52ffda00000100094000050303132333435363738390100f3ffcd0b124c000008320100fcff3910024c000008340100fcff3910024c000008360100fcff3910024c000008380100fcff3910024c000008300100fcff3910024c000008320100fcff3910024d000008340100fcff391002');
INSERT INTO contents VALUES(4,X'31b99c15f5d09200103d338e939143f39f6590f8c3cb9515200f4baa1f112f38',451424,'zstd',NULL,0,'2026-12-25T07:13:07.464Z',X'28b52ffda060e3060094000050363738393031323334350100f3ffcd0b124c000008380100fcff3910024c000008300100fcff3910024d0000083201005c631d0801');
INSERT INTO contents VALUES(5,X'aed631133f55254a37dd24dde3d1d1b7ada614c85fb953520d5dcb7d4b8ff2e5',1500000,'pieces',NULL,0,'2026-12-25T07:13:07.464Z',X'');
INSERT INTO contents VALUES(6,X'4858393361add30d0301fb999a770f5c57f0f5077ec6ead4770e4b0238d7a01e',340,'zstd',NULL,0,'2026-12-25T07:13:07.464Z',X'28b52ffd6054001d030024036465662070726963655f3028293a0a2020202072657475726e20300a3131323233333434353536363737383839393131310a16001e3b43c71ec7b1100386807ec060a00b300e74060c01fd80c14017601ce80c1802fa0183812ec038d019bfcd3c');
INSERT INTO contents VALUES(7,X'181a4ac413f01922de0cd340573ae1f496a11a627cc098acd3f15cb6d04d4f88',350,'zstd-prefix',6,1,'2026-12-25T07:13:07.544Z',X'28b52ffd605e00a50200f83030313232333334343535363637373838393931312320636f75706f6e730a1800579b40c71ec7b1100386807ec060a00b300e74060c01fd80c1401730ee0a9d0143403f6030d0058c7b992e0077d079db8215');
INSERT INTO contents VALUES(8,X'bad5c66e005e13f70c63843824fc085ae6fcc6e59dd516837f0eee20e95668b3',12,'raw',NULL,0,'2026-12-25T07:13:07.555Z',X'73686f702f636172742e7079');
INSERT INTO contents VALUES(9,X'73cb3858a687a8494ca3323053016282f3dad39d42cf62ca4e79dda2aac7d9ac',2,'raw',NULL,0,'2026-12-25T07:13:07.555Z',X'780a');
INSERT INTO contents VALUES(10,X'ccc6730b7fa7e27b02f876e3d915a8e95113167c47ccc18a8e41d27a26ada363',8,'raw',NULL,0,'2026-12-25T07:13:07.650Z',X'62792068616e640a');
INSERT INTO contents VALUES(11,X'47a9168d537500bda393728f21901c45d9a1493a405d06d6114c1095df1c80b9',14,'raw',NULL,0,'2026-12-25T07:13:07.708Z',X'66726f6d2074686520736964650a');
CREATE TABLE content_pieces (
    -- Contents: the pieces that, joined in order, give a version whose codec is `pieces`.
    content_id INTEGER NOT NULL REFERENCES contents ON DELETE CASCADE,
    number     INTEGER NOT NULL, -- from 0
    piece_id   INTEGER NOT NULL REFERENCES contents,
    PRIMARY KEY (content_id, number)
) WITHOUT ROWID;
INSERT INTO content_pieces VALUES(5,0,3);
INSERT INTO content_pieces VALUES(5,1,4);
CREATE TABLE workspace_rows (
    -- Derived: a directory that is recorded here.
    id             INTEGER PRIMARY KEY,  -- 1 is the one that holds the recorder
    uid            TEXT NOT NULL UNIQUE, -- random; survives a move
    name           TEXT NOT NULL,
    path           TEXT NOT NULL,        -- where it was last seen, escaped
    parent_id      INTEGER,
    base_event_id  INTEGER,              -- the parent's event from which it began
    base_step_id   INTEGER,
    created_at     TEXT NOT NULL,
    removed_at     TEXT,
    first_event_id INTEGER,              -- its first snapshot; no files are known before it
    in_gap         INTEGER NOT NULL DEFAULT 0, -- 1 from a missed scan until the next good one
    git_branch     TEXT,
    git_commit     TEXT,
    reflog_size    INTEGER               -- bytes of HEAD's reflog already read
);
INSERT INTO workspace_rows VALUES(1,'cc4d368b68d37f87038bb14e006a8e22','main','/tmp/example-doy2f3lp/shop',NULL,NULL,NULL,'2026-12-25T07:13:07.451Z',NULL,3,0,'main',NULL,0);
INSERT INTO workspace_rows VALUES(2,'c180461bf704bd8c53db93657a2da1dd','side','/tmp/example-doy2f3lp/side',1,24,24,'2026-12-25T07:13:07.694Z',NULL,26,0,NULL,NULL,NULL);
CREATE TABLE session_rows (
    -- Derived: one conversation with an agent or subagent.
    id              TEXT PRIMARY KEY,
    agent           TEXT NOT NULL,
    external_id     TEXT,             -- the agent's own id for it
    parent_id       TEXT,             -- the session that started it, or that it carries on from
    is_subagent     INTEGER NOT NULL,
    workspace_id    INTEGER NOT NULL,
    origin          TEXT NOT NULL,    -- of its first event; import only while nothing else has reported it
    host            TEXT,
    name            TEXT,
    description     TEXT,
    mode            TEXT,             -- chat, plan or act, if someone set it
    status          TEXT NOT NULL,    -- active, completed or interrupted
    started_at      TEXT NOT NULL,
    ended_at        TEXT,
    event_id        INTEGER NOT NULL, -- the event that last began or reopened it
    pid             INTEGER,          -- the agent's process, if known
    process_started INTEGER,          -- that process's start, in clock ticks since boot
    plan_id         INTEGER,          -- the plan that it last changed or was briefed on
    continues       INTEGER,          -- 1 if it took over from its parent on purpose, 0 if it was only briefed
    discarded_event_id INTEGER        -- up to here, it is not offered for resuming
) WITHOUT ROWID;
INSERT INTO session_rows VALUES('54ec973c2364a32a','example','first',NULL,0,1,'api','example',NULL,NULL,NULL,'active','2026-12-25T07:13:07.514Z',NULL,4,31923,915748,NULL,NULL,NULL);
CREATE TABLE step_rows (
    -- Derived: a line of `devs log`.
    id              INTEGER PRIMARY KEY, -- its first event
    end_event_id    INTEGER NOT NULL,    -- its last event so far
    at              TEXT NOT NULL,
    workspace_id    INTEGER NOT NULL,
    session_id      TEXT,
    seq             INTEGER,             -- 1, 2, 3 within the session
    prompt_id       INTEGER,             -- the prompt that it answers; a prompt's own id
    kind            TEXT NOT NULL,       -- the first event's kind, up to the dot
    agent           TEXT,
    author          TEXT,
    git_branch      TEXT,
    git_commit      TEXT,
    summary         TEXT NOT NULL,
    status          TEXT,                -- of a tool call or a write: running, ok, error, denied or interrupted
    result_event_id INTEGER,             -- the event that gave the status
    imported        INTEGER NOT NULL,    -- 1 if it came from a transcript, and so has no file state
    changed         INTEGER NOT NULL,    -- 1 if it changed files, inside the workspace or not
    gap             INTEGER NOT NULL     -- 1 if the files as of this step were not captured
);
INSERT INTO step_rows VALUES(3,3,'2026-12-25T07:13:07.466Z',1,NULL,NULL,NULL,'snapshot',NULL,'Example','main',NULL,'first snapshot',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(5,5,'2026-12-25T07:13:07.517Z',1,'54ec973c2364a32a',1,5,'prompt','example','Example','main',NULL,'Add coupons; the code word is [erased]',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(6,6,'2026-12-25T07:13:07.531Z',1,NULL,NULL,NULL,'plan',NULL,'Example','main',NULL,'new plan: Add coupons',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(7,7,'2026-12-25T07:13:07.537Z',1,NULL,NULL,NULL,'plan',NULL,'Example','main',NULL,'start task 1: Write them',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(8,9,'2026-12-25T07:13:07.540Z',1,'54ec973c2364a32a',2,5,'tool','example','Example','main',NULL,'shell echo ''# coupons'' >> shop/cart.py; chmod +x shop/cart.py','ok',9,0,1,0);
INSERT INTO step_rows VALUES(10,11,'2026-12-25T07:13:07.547Z',1,'54ec973c2364a32a',3,5,'tool','example','Example','main',NULL,'shell mkdir empty; ln -s shop/cart.py link; echo x > "$(printf ''odd\\name'')"','ok',11,0,1,0);
INSERT INTO step_rows VALUES(12,13,'2026-12-25T07:13:07.559Z',1,'54ec973c2364a32a',4,5,'tool','example','Example','main',NULL,'shell rm .env big','ok',13,0,1,0);
INSERT INTO step_rows VALUES(15,15,'2026-12-25T07:13:07.564Z',1,'54ec973c2364a32a',5,5,'message','example','Example','main',NULL,'Coupons are in.',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(16,19,'2026-12-25T07:13:07.592Z',1,NULL,NULL,NULL,'undo',NULL,'Example','main',NULL,'undo step 12','ok',19,0,1,0);
INSERT INTO step_rows VALUES(20,20,'2026-12-25T07:13:07.625Z',1,NULL,NULL,NULL,'plan',NULL,'Example','main',NULL,'finish task 1: Write them',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(21,21,'2026-12-25T07:13:07.634Z',1,NULL,NULL,NULL,'note',NULL,'Example','main',NULL,'decision: Keep prices whole',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(23,23,'2026-12-25T07:13:07.652Z',1,NULL,NULL,NULL,'outside',NULL,'Example','main',NULL,'changes outside any agent',NULL,NULL,0,1,0);
INSERT INTO step_rows VALUES(24,24,'2026-12-25T07:13:07.653Z',1,NULL,NULL,NULL,'snapshot',NULL,'Example','main',NULL,'kept: A save point',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(26,26,'2026-12-25T07:13:07.696Z',2,NULL,NULL,NULL,'snapshot',NULL,'Example',NULL,NULL,'first snapshot',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(27,27,'2026-12-25T07:13:07.710Z',2,NULL,NULL,NULL,'outside',NULL,'Example',NULL,NULL,'changes outside any agent',NULL,NULL,0,1,0);
INSERT INTO step_rows VALUES(28,31,'2026-12-25T07:13:07.714Z',1,NULL,NULL,NULL,'merge',NULL,'Example','main',NULL,'merge side','ok',31,0,1,0);
INSERT INTO step_rows VALUES(32,32,'2026-12-25T07:13:07.767Z',1,NULL,NULL,NULL,'erase',NULL,'Example','main',NULL,'erase a text',NULL,NULL,0,0,0);
CREATE TABLE current_files (
    -- Derived: the last change of every path that exists and is in view.
    workspace_id INTEGER NOT NULL,
    folder       BLOB NOT NULL, -- the path's parent; empty at the root
    path         BLOB NOT NULL,
    sha256       BLOB,          -- this and the rest as in change_log
    mode         INTEGER NOT NULL,
    size         INTEGER NOT NULL,
    private      INTEGER NOT NULL,
    reason       TEXT,
    PRIMARY KEY (workspace_id, folder, path)
) WITHOUT ROWID;
INSERT INTO current_files VALUES(1,X'',X'2e656e76',X'e5244d6f01389ecb8993959f6639601941103ed49cfc47d8b4e944391c92a0d3',33188,10,1,NULL);
INSERT INTO current_files VALUES(1,X'',X'2e67697469676e6f7265',X'69aa73cf5bc3377a7d97f2e8d2bb773195815efe225af7f1be6f5b9306bbe14f',33188,5,0,NULL);
INSERT INTO current_files VALUES(1,X'',X'626967',X'aed631133f55254a37dd24dde3d1d1b7ada614c85fb953520d5dcb7d4b8ff2e5',33188,1500000,0,NULL);
INSERT INTO current_files VALUES(1,X'',X'656d707479',X'',16877,0,0,NULL);
INSERT INTO current_files VALUES(1,X'',X'6c696e6b',X'bad5c66e005e13f70c63843824fc085ae6fcc6e59dd516837f0eee20e95668b3',41471,12,0,NULL);
INSERT INTO current_files VALUES(1,X'',X'6e6f7465732e747874',X'ccc6730b7fa7e27b02f876e3d915a8e95113167c47ccc18a8e41d27a26ada363',33188,8,0,NULL);
INSERT INTO current_files VALUES(1,X'',X'6f64645c6e616d65',X'73cb3858a687a8494ca3323053016282f3dad39d42cf62ca4e79dda2aac7d9ac',33188,2,0,NULL);
INSERT INTO current_files VALUES(1,X'',X'73686f70',X'',16877,0,0,NULL);
INSERT INTO current_files VALUES(1,X'',X'736964652e747874',X'47a9168d537500bda393728f21901c45d9a1493a405d06d6114c1095df1c80b9',33188,14,0,NULL);
INSERT INTO current_files VALUES(1,X'73686f70',X'73686f702f636172742e7079',X'181a4ac413f01922de0cd340573ae1f496a11a627cc098acd3f15cb6d04d4f88',33261,350,0,NULL);
INSERT INTO current_files VALUES(2,X'',X'2e67697469676e6f7265',X'69aa73cf5bc3377a7d97f2e8d2bb773195815efe225af7f1be6f5b9306bbe14f',33188,5,0,NULL);
INSERT INTO current_files VALUES(2,X'',X'626967',X'aed631133f55254a37dd24dde3d1d1b7ada614c85fb953520d5dcb7d4b8ff2e5',33188,1500000,0,NULL);
INSERT INTO current_files VALUES(2,X'',X'656d707479',X'',16877,0,0,NULL);
INSERT INTO current_files VALUES(2,X'',X'6c696e6b',X'bad5c66e005e13f70c63843824fc085ae6fcc6e59dd516837f0eee20e95668b3',41471,12,0,NULL);
INSERT INTO current_files VALUES(2,X'',X'6e6f7465732e747874',X'ccc6730b7fa7e27b02f876e3d915a8e95113167c47ccc18a8e41d27a26ada363',33188,8,0,NULL);
INSERT INTO current_files VALUES(2,X'',X'6f64645c6e616d65',X'73cb3858a687a8494ca3323053016282f3dad39d42cf62ca4e79dda2aac7d9ac',33188,2,0,NULL);
INSERT INTO current_files VALUES(2,X'',X'73686f70',X'',16877,0,0,NULL);
INSERT INTO current_files VALUES(2,X'',X'736964652e747874',X'47a9168d537500bda393728f21901c45d9a1493a405d06d6114c1095df1c80b9',33188,14,0,NULL);
INSERT INTO current_files VALUES(2,X'73686f70',X'73686f702f636172742e7079',X'181a4ac413f01922de0cd340573ae1f496a11a627cc098acd3f15cb6d04d4f88',33261,350,0,NULL);
CREATE TABLE snapshot_rows (
    -- Derived: a save point.
    step_id      INTEGER PRIMARY KEY,
    workspace_id INTEGER NOT NULL,
    name         TEXT,
    message      TEXT
);
INSERT INTO snapshot_rows VALUES(3,1,NULL,'first snapshot');
INSERT INTO snapshot_rows VALUES(24,1,'kept','A save point');
INSERT INTO snapshot_rows VALUES(26,2,NULL,'first snapshot');
CREATE TABLE reversals (
    -- Derived: what an undo, redo or restore took back. It stays taken back until that step is itself reversed.
    step_id    INTEGER NOT NULL,
    by_step_id INTEGER NOT NULL,
    path       BLOB NOT NULL, -- empty for the whole step
    PRIMARY KEY (step_id, by_step_id, path)
) WITHOUT ROWID;
INSERT INTO reversals VALUES(12,16,X'');
CREATE TABLE head_moves (
    -- Derived: each move of git's HEAD that a scan saw.
    event_id     INTEGER PRIMARY KEY,
    workspace_id INTEGER NOT NULL,
    step_id      INTEGER,       -- the tool call that did it, if one did
    move         TEXT NOT NULL, -- commit, switch, pull, merge, reset or rebase
    old_branch   TEXT,
    old_commit   TEXT,
    branch       TEXT,
    git_commit   TEXT
);
CREATE TABLE usage_rows (
    -- Derived: the tokens of one model response.
    response      TEXT PRIMARY KEY, -- a digest of its id
    session_id    TEXT NOT NULL,
    at            TEXT NOT NULL,
    model         TEXT,
    input_tokens  INTEGER NOT NULL, -- cached ones included
    cached_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL  -- reasoning included
) WITHOUT ROWID;
INSERT INTO usage_rows VALUES('2793f20cc5bb9267272be11421ee655d','54ec973c2364a32a','2026-12-25T07:13:07.563Z','example-model',100,40,20);
CREATE TABLE folder_cache (
    -- Cache: each folder as the last scan saw it. Only a scan fills it.
    id            INTEGER PRIMARY KEY,
    workspace_id  INTEGER NOT NULL,
    folder        BLOB NOT NULL,
    signature     BLOB NOT NULL, -- a digest of names and stats; empty if a stat was too fresh to trust
    rules_above   BLOB NOT NULL, -- a digest of the ignore rules that reach the folder
    rules_below   BLOB NOT NULL, -- the same, with its own .gitignore
    tracked_stamp BLOB,          -- git's index at the time, if any entry's fate depends on it
    children      BLOB NOT NULL, -- the subfolders in view, NUL between them
    names         BLOB NOT NULL, -- every entry, ignored ones too, NUL between them
    stats         BLOB NOT NULL, -- a packed stat for each
    in_view       BLOB NOT NULL, -- a byte for each
    UNIQUE (workspace_id, folder)
);
INSERT INTO folder_cache VALUES(1,1,X'',X'40d5c1c6d1a29ca7e5abd898272abafb',X'5ee59149bf329490313034383537363030',X'a8ccdf0a61a16312',X'',X'656d7074790073686f70',X'2e656e76002e67697469676e6f726500656d707479006c696e6b006e6f7465732e7478740073686f7000736964652e747874006f64645c6e616d6500626967',X'a48100000a00000000000000bed489d7b76df4181631d7d7b76df4182ac9200000000000a48100000500000000000000d13344c6b76df418d13344c6b76df41848c0200000000000ed4100000010000000000000bd7a27d5b76df418bd7a27d5b76df418c800210000000000ffa100000c00000000000000bd7a27d5b76df418bd7a27d5b76df4182cc9200000000000a481000008000000000000006dd2bfdab76df4186dd2bfdab76df4182ec9200000000000ed4100000010000000000000a98723c6b76df418a98723c6b76df418c000210000000000a48100000e000000000000003d8cf5deb76df418582103dfb76df4182fc9200000000000a48100000200000000000000bd7a27d5b76df418bd7a27d5b76df4182dc9200000000000a481000060e3160000000000bee603d8b76df4180e363ed8b76df4182bc9200000000000',X'010101010101010101');
INSERT INTO folder_cache VALUES(2,1,X'73686f70',X'fd3ea0dffbff2969622d602d2083aa60',X'a8ccdf0a61a16312',X'a8ccdf0a61a16312',NULL,X'',X'636172742e7079',X'ed8100005e0100000000000081ff92d4b76df4181e46afd4b76df418c300210000000000',X'01');
INSERT INTO folder_cache VALUES(3,1,X'656d707479',X'e3b0c44298fc1c149afbf4c8996fb924',X'a8ccdf0a61a16312',X'a8ccdf0a61a16312',NULL,X'',X'',X'',X'');
INSERT INTO folder_cache VALUES(4,2,X'',X'00f8cc7cdd16476d85a15e092dfbdb8b',X'40723227e6a9a0f7313034383537363030',X'28d60153bfba114a',X'',X'656d7074790073686f70',X'2e67697469676e6f726500656d707479006c696e6b006e6f7465732e7478740073686f7000736964652e747874006f64645c6e616d6500626967',X'a48100000500000000000000e0642cddb76df418e0642cddb76df418f300210000000000ed4100000010000000000000c1ac42ddb76df4185d79aeddb76df4181d49210000000000ffa100000c00000000000000c1b57fddb76df418c1b57fddb76df418f600210000000000a48100000800000000000000c1b57fddb76df418c1b57fddb76df4187f09210000000000ed4100000010000000000000286eacddb76df4185d79aeddb76df4181e49210000000000a48100000e00000000000000f0f70edeb76df418f0f70edeb76df418e200210000000000a48100000200000000000000c1b57fddb76df418c1b57fddb76df4188109210000000000a481000060e3160000000000c1ac42ddb76df418c1ac42ddb76df418f500210000000000',X'0101010101010101');
INSERT INTO folder_cache VALUES(5,2,X'73686f70',X'ea9e7da60c6e2e8c89712c0a88ebfdd2',X'28d60153bfba114a',X'28d60153bfba114a',NULL,X'',X'636172742e7079',X'ed8100005e01000000000000286eacddb76df418286eacddb76df4181f49210000000000',X'01');
INSERT INTO folder_cache VALUES(6,2,X'656d707479',X'e3b0c44298fc1c149afbf4c8996fb924',X'28d60153bfba114a',X'28d60153bfba114a',NULL,X'',X'',X'',X'');
CREATE TABLE workspace_origins (
    -- Derived: how a workspace other than the first stands to git.
    workspace_id INTEGER PRIMARY KEY,
    stamp        INTEGER, -- only for a linked worktree: from its name and when git made it, to tell it from an earlier one
    base_commit  TEXT     -- the commit that it was checked out from, or that its parent was on
);
INSERT INTO workspace_origins VALUES(2,NULL,NULL);
CREATE TABLE git_commit_rows (
    -- Derived: a commit made by `devs git export`.
    branch       TEXT NOT NULL,
    event_id     INTEGER NOT NULL, -- its tree holds the files as of this event
    workspace_id INTEGER NOT NULL,
    step_id      INTEGER NOT NULL, -- the last step in it
    git_commit   TEXT NOT NULL,
    PRIMARY KEY (branch, event_id)
) WITHOUT ROWID;
CREATE TABLE plan_rows (
    -- Derived: a plan as it now stands.
    id             INTEGER PRIMARY KEY,
    workspace_id   INTEGER NOT NULL,
    title          TEXT NOT NULL,
    overview       TEXT NOT NULL,
    status         TEXT NOT NULL,    -- draft, approved, running, paused, interrupted, completed or discarded
    mirrored       INTEGER NOT NULL, -- 1 if it follows an agent's own todo list
    session_id     TEXT,             -- the last session that changed it
    first_event_id INTEGER NOT NULL,
    event_id       INTEGER NOT NULL, -- its last change
    updated_at     TEXT NOT NULL
);
INSERT INTO plan_rows VALUES(1,1,'Add coupons','','running',0,NULL,6,20,'2026-12-25T07:13:07.625Z');
CREATE TABLE task_rows (
    -- Derived: a task of a plan.
    plan_id           INTEGER NOT NULL,
    number            INTEGER NOT NULL, -- from 1
    title             TEXT NOT NULL,
    description       TEXT NOT NULL,
    files             TEXT NOT NULL,    -- a JSON array of paths
    external_id       TEXT,             -- its id in an agent's own list
    status            TEXT NOT NULL,    -- pending, running, done, failed or skipped
    depends_on        TEXT NOT NULL,    -- a JSON array of task numbers
    sessions          TEXT NOT NULL,    -- a JSON array of the sessions that worked on it
    started_event_id  INTEGER,
    finished_event_id INTEGER,
    step_id           INTEGER,          -- its checkpoint, once it is done
    PRIMARY KEY (plan_id, number)
) WITHOUT ROWID;
INSERT INTO task_rows VALUES(1,1,'Write them','','[]',NULL,'done','[]','[]',7,20,20);
INSERT INTO task_rows VALUES(1,2,'Test them','','[]',NULL,'pending','[]','[]',NULL,NULL,NULL);
CREATE TABLE plan_events (
    -- Derived: the events of each plan. Applied in order, they give the plan at any moment.
    plan_id  INTEGER NOT NULL,
    event_id INTEGER NOT NULL,
    PRIMARY KEY (plan_id, event_id)
) WITHOUT ROWID;
INSERT INTO plan_events VALUES(1,6);
INSERT INTO plan_events VALUES(1,7);
INSERT INTO plan_events VALUES(1,20);
CREATE TABLE state_rows (
    -- Derived: each change of a saved value. The key and the value are in the event's payload.
    owner    TEXT NOT NULL, -- a session's id, or a workspace's number
    slot     TEXT NOT NULL, -- a digest of the key
    event_id INTEGER NOT NULL,
    PRIMARY KEY (owner, slot, event_id)
) WITHOUT ROWID;
INSERT INTO state_rows VALUES('1','463748be056ca6eefcf3ddf432dec590',22);
CREATE TABLE notice_rows (
    -- Derived: the last thing of each kind that a session's agent was told.
    session_id TEXT NOT NULL,
    about      TEXT NOT NULL,    -- undo, loop, briefing, launch, or compaction while a briefing is owed
    step_id    INTEGER NOT NULL, -- the step in question
    PRIMARY KEY (session_id, about)
) WITHOUT ROWID;
CREATE TABLE search_progress (
    -- Cache: `generation`, random and new each time the index is emptied; `layout`, the version of its chunks and
    -- words; `history` and `files <workspace id>`, the last event taken in.
    name  TEXT PRIMARY KEY,
    value INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO search_progress VALUES('files 1',32);
INSERT INTO search_progress VALUES('generation',234142697366281);
INSERT INTO search_progress VALUES('history',32);
INSERT INTO search_progress VALUES('layout',3);
CREATE TABLE search_documents (
    -- Cache: one version of a file, which workspaces share, or one step.
    id       INTEGER PRIMARY KEY,
    path     BLOB,          -- of a file
    sha256   BLOB,
    language TEXT,
    step_id  INTEGER,       -- of a step
    entries  BLOB NOT NULL  -- each chunk's masked text and words; zstd, with that version of the file as its prefix
);
INSERT INTO search_documents VALUES(1,NULL,NULL,NULL,3,X'28b52ffd204d450200f4035b5b363638323732363631353631303937373831302c31342c5b5d2c5b22736e617073686f74225d2c22222c2c305d5d0a666972737420736e617073686f740200652e9be59a');
INSERT INTO search_documents VALUES(2,NULL,NULL,NULL,5,X'28b52ffd205375020072c4101780c50e08e318775bd95868661044ba0b7e7f6a596c5442dc1e0de89b11c9861f48ef7fe9c792444c5e01fccbee226046c6f01e279c8406d650535d4b93634ea9da0d03040100ebb45c13');
INSERT INTO search_documents VALUES(3,NULL,NULL,NULL,6,X'28b52ffd206df502007245141a706bda0019a13523a5d965c935813fc0f3ba7d5b0526af0e3dd44a27cb56d387a374b2acd7a281388d5a18c7a2b0940c56b047ab8310fe7747a7120ce6f888af7b7d7e8000152c010348a2aee662320703002fac78da430fa50c');
INSERT INTO search_documents VALUES(4,NULL,NULL,NULL,7,X'28b52ffd204f5502005204101690c50d04026cb5822d5fee526d547a127264696cd380cb3afed623ccb8622f69eaef99fa16b86b26623a029412c04eef3c269718cca24daa891123160e770702005c26287062');
INSERT INTO search_documents VALUES(5,NULL,NULL,NULL,8,X'28b52ffd20c06d0300f2c5151b606b75e8320235c9a5b1a22a0861003044c9b4a870a232011ce070486be76947c0884d3c67c300ee8b5e162751b1b0b1ce80c4fb1ce3b77c4001637170f96c1ae6c5646fecaa47475f47e951d04a4951a5a9a01681b106008ce268152f10e1c53a0fb2a93cc886b907');
INSERT INTO search_documents VALUES(6,NULL,NULL,NULL,10,X'28b52ffd600400cd0400a2081e1f4085aa0ef73033ca40fb5660ecf2191ec3686f297737a8201c698ce2929b033f8c38171a8070ed7dff1d8661008a3e521d08febc7080238789565cd502252d8ca146cee489602aad587a1a687ae1e35ce87bef354df43d441ff97d45d519bf97323ad3dd42b72b59d610c4a131a425ab2d44c1128d39170b0072208039c43acaaeeb45140d5cf1ca2944fb15634d09d3a4a6287062');
INSERT INTO search_documents VALUES(7,NULL,NULL,NULL,12,X'28b52ffd206c8d020032440f1790b56d00ac820628212bce8c3919157df97f7e624e6620c22e71db923a6649c0be4eeaf81e00d0e07b2d8408ac5ffddd138dcb3498694a7160c143d506004699aa49004e2a3a0321e7b805ae09');
INSERT INTO search_documents VALUES(8,NULL,NULL,NULL,15,X'28b52ffd203ce101005b5b323732383033303632313131373632333033352c312c312c31352c5b5d2c5b5d2c22222c22222c305d5d0a436f75706f6e732061726520696e2e');
INSERT INTO search_documents VALUES(9,NULL,NULL,NULL,16,X'28b52ffd204c6102005b5b353131323637303439373231373732323836392c312c332c32312c5b5d2c5b22756e646f225d2c22222c22756e646f222c305d5d0a756e646f20737465702031320a2e656e760a626967');
INSERT INTO search_documents VALUES(10,NULL,NULL,NULL,20,X'28b52ffd204e7102005b5b36323530383736373733353238323539322c312c312c32352c5b5d2c5b22706c616e225d2c22222c22706c616e222c305d5d0a66696e697368207461736b20313a205772697465207468656d');
INSERT INTO search_documents VALUES(11,NULL,NULL,NULL,21,X'28b52ffd2064950200d2c4111890a76d00101a6b82426d4ebeb9874224141b8bdfb7ce3b9745502c75a8d404d286554894a3933a18c5e81e1066f39b9dad11abb03def137f3f47781a4097e754019a061377030200f9391f8d9532');
INSERT INTO search_documents VALUES(12,NULL,NULL,NULL,23,X'28b52ffd20452902005b5b343232393933333536323035383238393036382c322c322c392c5b5d2c5b226f757473696465225d2c22222c226f757473696465222c305d5d0a6e6f7465732e747874');
INSERT INTO search_documents VALUES(13,NULL,NULL,NULL,24,X'28b52ffd20626502007204101690570700cce0b785924c9e181b415342b017b19cd0014588ad70afb063c13290f89841baf5cf7c6774047cabc1e4377fd1d1cd8daae06c52b3ea243dab00e6031004c658b57681cb');
INSERT INTO search_documents VALUES(14,NULL,NULL,NULL,26,X'28b52ffd204d450200f4035b5b363638323732363631353631303937373831302c31342c5b5d2c5b22736e617073686f74225d2c22222c2c305d5d0a666972737420736e617073686f740200652e9be59a');
INSERT INTO search_documents VALUES(15,NULL,NULL,NULL,27,X'28b52ffd20442102005b5b333537313537323432373038383739313138302c322c322c382c5b5d2c5b226f757473696465225d2c22222c226f757473696465222c305d5d0a736964652e747874');
INSERT INTO search_documents VALUES(16,NULL,NULL,NULL,28,X'28b52ffd204c2d020002840e15a0c50d4073f5f61e6ffedbada1b4d8bfb557bf3902ad6841abc546abc580c18cffddf95a207ab83def535e9f27a8241645450f6a327a88d90d02003a85eeb35206');
INSERT INTO search_documents VALUES(17,NULL,NULL,NULL,32,X'28b52ffd20450d020054035b5b313634313331393931343230323738343637352c31322c5b5d2c5b226572617365225d2c22222c2c305d5d0a2061207465787403003a85f69261961303');
INSERT INTO search_documents VALUES(18,X'2e67697469676e6f7265',X'69aa73cf5bc3377a7d97f2e8d2bb773195815efe225af7f1be6f5b9306bbe14f','other',NULL,X'28b52ffd2039c901005b5b3936323438323735363032373135393939352c312c312c342c5b5d2c5b5d2c22222c222e67697469676e6f7265222c305d5d0a2e656e76');
INSERT INTO search_documents VALUES(19,X'6e6f7465732e747874',X'ccc6730b7fa7e27b02f876e3d915a8e95113167c47ccc18a8e41d27a26ada363','prose',NULL,X'28b52ffd2037b901005b5b3538303037383537333930393334323034352c312c312c372c5b5d2c5b5d2c22222c226e6f746573222c305d5d0a62792068616e64');
INSERT INTO search_documents VALUES(20,X'6f64645c6e616d65',X'73cb3858a687a8494ca3323053016282f3dad39d42cf62ca4e79dda2aac7d9ac','other',NULL,X'28b52ffd2038c101005b5b343431323439333438303235393439333935332c312c312c312c5b5d2c5b5d2c22222c226f64645c5c5c5c6e616d65222c305d5d0a78');
INSERT INTO search_documents VALUES(21,X'73686f702f636172742e7079',X'181a4ac413f01922de0cd340573ae1f496a11a627cc098acd3f15cb6d04d4f88','python',NULL,X'28b52ffd606f013d050022461214a02579ffd91b2da2090083444a363101a3ff170af6ae6ae6188877bf995da5144d61401483200020783507decd550895b15773e0dd4c534368ef8446a64b3b3dee66ddeda32521013220809314240f7362804767e8e8711c8831a41f8375615c670de9c7605d18d71943fa196c17e374670f43b48a809e661ab501a8e53293259fccb2cc9719cdb2e44390990922106da49cc28a2857d822e514368a68cc239ec13e01');
INSERT INTO search_documents VALUES(22,X'736964652e747874',X'47a9168d537500bda393728f21901c45d9a1493a405d06d6114c1095df1c80b9','prose',NULL,X'28b52ffd203da5010084025b5b3633373131313730303135333630323839322c31332c5b5d22222c2273696465222c305d5d0a03004138a50ba2c03501');
CREATE TABLE search_files (
    -- Cache: the version of each file that the index holds for a workspace.
    path         BLOB NOT NULL,
    workspace_id INTEGER NOT NULL,
    sha256       BLOB NOT NULL,
    document_id  INTEGER, -- NULL for a file that is not for reading, such as a binary
    PRIMARY KEY (path, workspace_id)
) WITHOUT ROWID;
INSERT INTO search_files VALUES(X'2e67697469676e6f7265',1,X'69aa73cf5bc3377a7d97f2e8d2bb773195815efe225af7f1be6f5b9306bbe14f',18);
INSERT INTO search_files VALUES(X'6e6f7465732e747874',1,X'ccc6730b7fa7e27b02f876e3d915a8e95113167c47ccc18a8e41d27a26ada363',19);
INSERT INTO search_files VALUES(X'6f64645c6e616d65',1,X'73cb3858a687a8494ca3323053016282f3dad39d42cf62ca4e79dda2aac7d9ac',20);
INSERT INTO search_files VALUES(X'73686f702f636172742e7079',1,X'181a4ac413f01922de0cd340573ae1f496a11a627cc098acd3f15cb6d04d4f88',21);
INSERT INTO search_files VALUES(X'736964652e747874',1,X'47a9168d537500bda393728f21901c45d9a1493a405d06d6114c1095df1c80b9',22);
CREATE TABLE search_chunks (
    -- Cache: a piece of a document. Its id is its rowid in search_code or search_history.
    id          INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused, so that "embedded up to here" stays true
    document_id INTEGER NOT NULL,
    position    INTEGER NOT NULL, -- among the document's entries, from 0
    key         INTEGER,          -- of its vector; NULL if it gets none
    names       TEXT NOT NULL     -- what it defines, one a line
);
INSERT INTO search_chunks VALUES(1,1,0,6682726615610977810,'');
INSERT INTO search_chunks VALUES(2,2,0,2928681944997076501,'');
INSERT INTO search_chunks VALUES(3,3,0,1051454012609574308,'');
INSERT INTO search_chunks VALUES(4,4,0,3453636380081612791,'');
INSERT INTO search_chunks VALUES(5,5,0,7649354583361805406,'');
INSERT INTO search_chunks VALUES(6,6,0,1381960307361325631,'');
INSERT INTO search_chunks VALUES(7,7,0,2127283795529551625,'');
INSERT INTO search_chunks VALUES(8,8,0,2728030621117623035,'');
INSERT INTO search_chunks VALUES(9,9,0,5112670497217722869,'');
INSERT INTO search_chunks VALUES(10,10,0,62508767735282592,'');
INSERT INTO search_chunks VALUES(11,11,0,4540567662152896248,'');
INSERT INTO search_chunks VALUES(12,12,0,4229933562058289068,'');
INSERT INTO search_chunks VALUES(13,13,0,796205296105628901,'');
INSERT INTO search_chunks VALUES(14,14,0,6682726615610977810,'');
INSERT INTO search_chunks VALUES(15,15,0,3571572427088791180,'');
INSERT INTO search_chunks VALUES(16,16,0,6372692072582501583,'');
INSERT INTO search_chunks VALUES(17,17,0,1641319914202784675,'');
INSERT INTO search_chunks VALUES(18,18,0,962482756027159995,'');
INSERT INTO search_chunks VALUES(19,19,0,580078573909342045,'');
INSERT INTO search_chunks VALUES(20,20,0,4412493480259493953,'');
INSERT INTO search_chunks VALUES(21,21,0,7253113407995384274,replace('price_0\nprice_1\nprice_2\nprice_3\nprice_4\nprice_5\nprice_6\nprice_7\nprice_8\nprice_9\nprice_10\nprice_11','\n',char(10)));
INSERT INTO search_chunks VALUES(22,22,0,637111700153602892,'');
CREATE TABLE IF NOT EXISTS 'search_code_data'(id INTEGER PRIMARY KEY, block BLOB);
INSERT INTO search_code_data VALUES(1,X'05180744');
INSERT INTO search_code_data VALUES(10,X'000000020101010001010101');
INSERT INTO search_code_data VALUES(137438953473,X'00000164023030150a0301020404010131150a0501020904020130150a1701023604020131150a1901023b04010132150a0701020e04010133150a0901021304010134150a0b01021804010135150a0d01021d04010136150a0f01022204010137150a1101022704010138150a1301022c04010139150a1501023104010262791306010202010463617274150601010302056f75706f6e150601023e0103646566151c01020207070707070707070707070103656e761206010202010466726f6d1606010202010867697469676e6f721206010102010468616e64130601020301046e616d65140601010302036f7465130601010201036f646414060101020105707269636515340204040404040404040404040102030707070707070707070707010672657475726e151c0102050707070707070707070707010473686f7015060101020203696465160c010102010204010374686516060102030101781406010202040a0a0a0a0a0a0a0a0a0a0a0a090b0c150a0b0f0b0b0a0a23180b0d0a');
CREATE TABLE IF NOT EXISTS 'search_code_idx'(segid, term, pgno, PRIMARY KEY(segid, term)) WITHOUT ROWID;
INSERT INTO search_code_idx VALUES(1,X'',2);
CREATE TABLE IF NOT EXISTS 'search_code_docsize'(id INTEGER PRIMARY KEY, sz BLOB);
INSERT INTO search_code_docsize VALUES(18,X'000101');
INSERT INTO search_code_docsize VALUES(19,X'000102');
INSERT INTO search_code_docsize VALUES(20,X'000201');
INSERT INTO search_code_docsize VALUES(21,X'18023d');
INSERT INTO search_code_docsize VALUES(22,X'000103');
CREATE TABLE IF NOT EXISTS 'search_code_config'(k PRIMARY KEY, v) WITHOUT ROWID;
INSERT INTO search_code_config VALUES('version',4);
CREATE TABLE IF NOT EXISTS 'search_history_data'(id INTEGER PRIMARY KEY, block BLOB);
INSERT INTO search_history_data VALUES(1,X'111d175b');
INSERT INTO search_history_data VALUES(10,X'000000020101010001010101');
INSERT INTO search_history_data VALUES(137438953473,X'0000031a0230310406010204060601020402013209060102040101610d0801020306040601020302026464020601020201080102040402017208060102030103626967070e05010104010204020601020601046361727405120607010103010205070108080102070204686d6f6405080801020702036f64650206010205030475706f6e02060102030108010205040208040102030306010202010564656369730b0601020501046563686f05080301020201080b01020a02046d707469060e0401010301020302026e76070e040101030102030206010205020372617302060102080f0c010102010202010666696e6973680a06010202030372737401060102020d060102020102696e0806010204020173020601020701046b6565700b0801020206030270740d080102020601046c696e6b060e0a01010401020902016e06080501020401046d657267100c01010201020202046b64697206080301020201046e616d65060e0f01010601020e02026577030601020202036f74650b06010102010601020201036f6464060e0e01010501020d020575747369640c0601010203060101020104706c616e030c0101020102030106010102060601010202046f696e740d08010205060204726963650b080102030604036e746606080d01020c02017905120707010104010206070108090102080102726d07080301020201017306080601020502036176650d0801020406020468656c6c05080201010201080201010201080201010203026f70050c05070102040701080701020602036964650f0601020201080102030302076e617073686f74010c0101020102030c06010102010c010102010203020474617274040601020203026570090601020301047461736b040601020306060102030203657374030601020a03027874110601020402026865020601020404016d03080102090401060102060606010206020278740c06010203030601020301060102050104756e646f090c010102010202010577686f6c650b080102040602036f7264020601020602047269746503060102080106010205060601020501017805080901020801080c01020b040d080e0f0813170c0a1c0c120f12120d0f09080c0a0f090e0c0f090f0e11180c0c0b140a090b1812101e0b09100a090913130e0d0a15');
CREATE TABLE IF NOT EXISTS 'search_history_idx'(segid, term, pgno, PRIMARY KEY(segid, term)) WITHOUT ROWID;
INSERT INTO search_history_idx VALUES(1,X'',2);
CREATE TABLE IF NOT EXISTS 'search_history_docsize'(id INTEGER PRIMARY KEY, sz BLOB);
INSERT INTO search_history_docsize VALUES(1,X'000102');
INSERT INTO search_history_docsize VALUES(2,X'000007');
INSERT INTO search_history_docsize VALUES(3,X'00010a');
INSERT INTO search_history_docsize VALUES(4,X'000105');
INSERT INTO search_history_docsize VALUES(5,X'0b030a');
INSERT INTO search_history_docsize VALUES(6,X'0e050d');
INSERT INTO search_history_docsize VALUES(7,X'040303');
INSERT INTO search_history_docsize VALUES(8,X'000003');
INSERT INTO search_history_docsize VALUES(9,X'000105');
INSERT INTO search_history_docsize VALUES(10,X'000105');
INSERT INTO search_history_docsize VALUES(11,X'000107');
INSERT INTO search_history_docsize VALUES(12,X'000102');
INSERT INTO search_history_docsize VALUES(13,X'000108');
INSERT INTO search_history_docsize VALUES(14,X'000102');
INSERT INTO search_history_docsize VALUES(15,X'000102');
INSERT INTO search_history_docsize VALUES(16,X'000104');
INSERT INTO search_history_docsize VALUES(17,X'000103');
CREATE TABLE IF NOT EXISTS 'search_history_config'(k PRIMARY KEY, v) WITHOUT ROWID;
INSERT INTO search_history_config VALUES('version',4);
CREATE TABLE transcript_bookmarks (
    -- Cache: where the last read of a transcript stopped.
    file     BLOB PRIMARY KEY, -- a digest of its path
    bookmark TEXT NOT NULL     -- JSON: byte offset, line, a digest of the bytes before, and the reader's state
) WITHOUT ROWID;
CREATE TABLE transcript_records (
    -- Cache: the first session seen to hold each record. A fork's transcript repeats its parent's.
    record  INTEGER PRIMARY KEY, -- 64 bits of a digest of its id
    session INTEGER NOT NULL     -- 32 bits of a digest of the agent's id for the session
);
CREATE TABLE transcript_matches (
    -- Cache: what a transcript and a hook both reported, under no common id.
    key     BLOB PRIMARY KEY,       -- a digest of the transcript's id for it
    step_id INTEGER NOT NULL UNIQUE -- the hook's step
) WITHOUT ROWID;
CREATE TABLE content_drops (
    -- Derived: each event after which some file versions are no longer held.
    event_id INTEGER PRIMARY KEY,
    pruned   INTEGER NOT NULL, -- 1 for retention; 0 for an erasure or a loss, whose facts list the hashes
    through  INTEGER NOT NULL  -- none of those versions was on disk, as far as is recorded, after this event
);
PRAGMA writable_schema=ON;
INSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)VALUES('table','search_code','search_code',0,'CREATE VIRTUAL TABLE search_code USING fts5(
    -- Cache: the words of each chunk of a file, with identifiers split.
    names, place, body, content = '''', tokenize = ''porter unicode61 remove_diacritics 2''
)');
INSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)VALUES('table','search_history','search_history',0,'CREATE VIRTUAL TABLE search_history USING fts5(
    -- Cache: the same for each chunk of a step.
    names, place, body, content = '''', tokenize = ''porter unicode61 remove_diacritics 2''
)');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('search_chunks',22);
CREATE UNIQUE INDEX event_by_key ON event_log (key) WHERE key IS NOT NULL;
CREATE INDEX change_by_path ON change_log (workspace_id, path, event_id);
CREATE INDEX contents_by_base ON contents (base_id) WHERE base_id IS NOT NULL;
CREATE INDEX content_pieces_by_piece ON content_pieces (piece_id);
CREATE INDEX active_sessions ON session_rows (workspace_id) WHERE status = 'active';
CREATE INDEX sessions_by_parent ON session_rows (parent_id) WHERE parent_id IS NOT NULL;
CREATE UNIQUE INDEX steps_by_session ON step_rows (session_id, seq) WHERE session_id IS NOT NULL;
CREATE INDEX steps_by_kind ON step_rows (kind);
CREATE INDEX running_steps ON step_rows (workspace_id) WHERE status = 'running' AND NOT imported;
CREATE INDEX imported_steps ON step_rows (at) WHERE imported;
CREATE INDEX prompts_by_time ON step_rows (session_id, at) WHERE kind = 'prompt';
CREATE INDEX changing_steps ON step_rows (workspace_id) WHERE changed;
CREATE INDEX gap_steps ON step_rows (workspace_id) WHERE gap;
CREATE INDEX unusual_files ON current_files (workspace_id) WHERE private OR reason IS NOT NULL;
CREATE INDEX snapshots_by_name ON snapshot_rows (name) WHERE name IS NOT NULL;
CREATE INDEX folders_by_tracked_stamp ON folder_cache (workspace_id, tracked_stamp, folder)
WHERE tracked_stamp IS NOT NULL;
CREATE INDEX plans_by_change ON plan_rows (workspace_id, event_id);
CREATE INDEX unfinished_plans ON plan_rows (workspace_id, event_id) WHERE status NOT IN ('completed', 'discarded');
CREATE INDEX live_sessions_by_start ON session_rows (workspace_id, event_id)
WHERE origin != 'import' AND NOT is_subagent AND agent != 'run';
CREATE UNIQUE INDEX search_documents_by_file ON search_documents (sha256, path) WHERE path IS NOT NULL;
CREATE UNIQUE INDEX search_documents_by_step ON search_documents (step_id) WHERE step_id IS NOT NULL;
CREATE INDEX search_chunks_by_document ON search_chunks (document_id);
CREATE INDEX search_chunks_by_key ON search_chunks (key) WHERE key IS NOT NULL;
CREATE TRIGGER event_log_no_update BEFORE UPDATE ON event_log
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
CREATE TRIGGER event_log_no_delete BEFORE DELETE ON event_log
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
CREATE TRIGGER event_log_no_replace BEFORE INSERT ON event_log
-- REPLACE deletes the old row without firing the trigger above.
WHEN NEW.id <= (SELECT max(id) FROM event_log) OR EXISTS (SELECT 1 FROM event_log WHERE key = NEW.key)
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END
;
CREATE TRIGGER event_payloads_no_update BEFORE UPDATE ON event_payloads
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
CREATE TRIGGER event_payloads_no_delete BEFORE DELETE ON event_payloads
WHEN NOT EXISTS (SELECT 1 FROM erased_payloads WHERE event_id = OLD.event_id)
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
CREATE TRIGGER event_payloads_no_replace BEFORE INSERT ON event_payloads
-- An erasure may leave a redacted payload in place of the one that it deleted. Its tombstone holds the new digest.
WHEN NEW.event_id <= (SELECT max(event_id) FROM event_payloads) AND (
    EXISTS (SELECT 1 FROM event_payloads WHERE event_id = NEW.event_id)
    OR NOT EXISTS (SELECT 1 FROM erased_payloads WHERE event_id = NEW.event_id)
)
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END
;
CREATE TRIGGER erased_payloads_no_update BEFORE UPDATE ON erased_payloads
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
CREATE TRIGGER erased_payloads_no_delete BEFORE DELETE ON erased_payloads
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
CREATE TRIGGER erased_payloads_no_replace BEFORE INSERT ON erased_payloads
WHEN EXISTS (SELECT 1 FROM erased_payloads WHERE event_id = NEW.event_id)
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
CREATE TRIGGER change_log_no_update BEFORE UPDATE ON change_log
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
CREATE TRIGGER change_log_no_delete BEFORE DELETE ON change_log
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
CREATE TRIGGER change_log_no_replace BEFORE INSERT ON change_log
WHEN NEW.event_id < (SELECT max(id) FROM event_log)
    OR EXISTS (SELECT 1 FROM change_log WHERE event_id = NEW.event_id AND path = NEW.path)
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
CREATE VIEW git_commits AS
SELECT -- Which commit each exported step became. A commit of a turn or snapshot is listed under its last step.
    c.step_id, w.name AS workspace, c.branch, c.git_commit
FROM git_commit_rows c LEFT JOIN workspace_rows w ON w.id = c.workspace_id
;
CREATE VIEW events AS
SELECT -- Everything that was recorded. `payload` is JSON, or NULL if there is none or it was erased.
    e.id, e.at, e.recorded_at, e.origin, e.kind, e.session_id, p.body AS payload, lower(hex(e.hash)) AS hash,
    e.step_id, e.facts, (SELECT tombstone_id FROM erased_payloads WHERE event_id = e.id) AS erased_by
FROM event_log e LEFT JOIN event_payloads p ON p.event_id = e.id ORDER BY e.id
;
CREATE VIEW steps AS
SELECT -- The timeline. `gap` is 1 where the files were not captured.
    s.id, s.end_event_id, s.at, w.name AS workspace, s.session_id, s.seq, s.kind, s.agent, s.author,
    s.git_branch, s.git_commit, s.summary, s.prompt_id, s.status, s.imported, s.gap
FROM step_rows s LEFT JOIN workspace_rows w ON w.id = s.workspace_id ORDER BY s.id
;
CREATE VIEW sessions AS
SELECT -- Conversations with an agent or subagent. Unless it was set, `mode` follows the plan and the permission mode.
    s.id, s.agent, s.external_id, s.parent_id, w.name AS workspace, s.host, s.name, s.description,
    coalesce(s.mode, (
        SELECT CASE
            WHEN permission = 'plan' OR progress = 'draft' THEN 'plan'
            WHEN progress IN ('approved', 'running', 'interrupted')
                OR permission IN ('acceptEdits', 'auto', 'bypassPermissions', 'dontAsk') THEN 'act'
            ELSE 'chat'
        END
        FROM (SELECT (SELECT status FROM plan_rows WHERE id = s.plan_id) AS progress, (
            SELECT json_extract(body, '$.permission_mode') FROM step_rows JOIN event_payloads ON event_id = id
            WHERE session_id = s.id AND +kind IN ('prompt', 'tool') ORDER BY seq DESC LIMIT 1
        ) AS permission)
    )) AS mode,
    s.status, s.started_at, s.ended_at,
    coalesce((SELECT max(seq) FROM step_rows WHERE session_id = s.id), 0) AS steps
FROM session_rows s LEFT JOIN workspace_rows w ON w.id = s.workspace_id
;
CREATE VIEW messages AS
SELECT -- `role` is user only for what a person typed; otherwise assistant or system.
    s.id AS step_id, s.session_id, s.at,
    CASE s.kind WHEN 'prompt' THEN 'user' ELSE json_extract(e.facts, '$.role') END AS role,
    json_extract(p.body, '$.text') AS text
FROM step_rows s JOIN event_log e ON e.id = s.id LEFT JOIN event_payloads p ON p.event_id = s.id
WHERE s.kind IN ('prompt', 'message') ORDER BY s.id
;
CREATE VIEW tool_calls AS
SELECT -- `input` and `output` are JSON, or plain text where the agent gave text.
    s.id AS step_id, s.session_id,
    json_extract(call.body, '$.call_id') AS call_id,
    json_extract(call.body, '$.tool') AS tool,
    json_extract(call.body, '$.input') AS input,
    json_extract(result.body, '$.output') AS output,
    json_extract(call.body, '$.cwd') AS cwd,
    json_extract(call.body, '$.permission_mode') AS permission_mode,
    s.status, s.at AS started_at, ending.at AS ended_at,
    json_extract(call.body, '$.command') AS command
FROM step_rows s
LEFT JOIN event_payloads call ON call.event_id = s.id
LEFT JOIN event_log ending ON ending.id = s.result_event_id
LEFT JOIN event_payloads result ON result.event_id = s.result_event_id
WHERE s.kind = 'tool' ORDER BY s.id
;
CREATE VIEW file_changes AS
SELECT -- Files and links; folders are in change_log only. `mode` is st_mode, so 33188 is a plain 0644 file.
    c.step_id, c.event_id, w.name AS workspace, coalesce(c.escaped_path, CAST(c.path AS TEXT)) AS path,
    CASE
        WHEN c.change = 'modified' AND c.old_sha256 = x'' THEN 'added'
        WHEN c.change = 'modified' AND c.sha256 = x'' THEN 'deleted'
        ELSE c.change
    END AS change,
    nullif(lower(hex(c.old_sha256)), '') AS old_sha256, nullif(lower(hex(c.sha256)), '') AS sha256,
    CASE WHEN c.sha256 IS NOT x'' THEN c.size END AS size, CASE WHEN c.sha256 IS NOT x'' THEN c.mode END AS mode,
    c.certain, c.private, c.reason
FROM change_log c LEFT JOIN workspace_rows w ON w.id = c.workspace_id
WHERE c.mode & 61440 != 16384 OR c.old_mode & 61440 != 16384 ORDER BY c.event_id, c.path
;
CREATE VIEW snapshots AS
SELECT -- Save points.
    n.step_id, n.name, n.message, s.author, s.at
FROM snapshot_rows n JOIN step_rows s ON s.id = n.step_id
;
CREATE VIEW workspaces AS
SELECT -- The directories that share this recorder.
    w.id, w.name, w.path, w.parent_id, w.base_step_id,
    (SELECT id FROM step_rows WHERE workspace_id = w.id AND NOT imported ORDER BY id DESC LIMIT 1) AS last_step_id,
    w.created_at, w.removed_at, w.uid
FROM workspace_rows w
;
CREATE VIEW token_usage AS
SELECT -- One row for each model response. Input includes cached tokens, and output includes reasoning.
    session_id, model, input_tokens, cached_tokens, output_tokens, at
FROM usage_rows
;
CREATE VIEW plans AS
SELECT -- What was to be done, whether written with `devs plan` or in an agent's own todo list.
    p.id, p.title, p.status, p.overview, w.name AS workspace, p.session_id, p.mirrored, p.updated_at
FROM plan_rows p LEFT JOIN workspace_rows w ON w.id = p.workspace_id
;
CREATE VIEW tasks AS
SELECT -- `step_id` is the checkpoint of a task that is done. `files` and `depends_on` are JSON arrays.
    plan_id, number, title, status, step_id, description, files, depends_on
FROM task_rows
;
PRAGMA writable_schema=OFF;
COMMIT;
