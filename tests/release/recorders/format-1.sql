PRAGMA application_id = 1684371059;
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE recorder_info (
    -- Facts about the file itself: `id`, its random id.
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO recorder_info VALUES('id','b160e9200beb64f4bbd1a649d149ef84');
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
INSERT INTO event_log VALUES(1,NULL,'2026-12-25T06:08:27.675Z','2026-12-25T06:08:27.675Z','cli','workspace.create',1,NULL,NULL,'{"uid":"0fbfba3fcd1bd12e458b810ad5f37731"}',X'b9191054e352640cdef255d1e6698eb7b5c28993c33b356d41922d9268f0bdc4',X'9ef0aa6286bd7aefd7a24291ba133008f6f4dc4caf420c091bd5c23f7c713565');
INSERT INTO event_log VALUES(2,NULL,'2026-12-25T06:08:27.733Z','2026-12-25T06:08:27.733Z','cli','git',1,NULL,NULL,'{"commit":null,"reflog_size":0}',X'720a6899c0054d0edd16130ee24f37f9fa716a5d118211434486ae55d1b32960',X'b53ac9bdc93e5d91ba6ad6212834dd3a8abdbfecd5ff2d8968dc9e8cf9fea6ce');
INSERT INTO event_log VALUES(3,NULL,'2026-12-25T06:08:27.734Z','2026-12-25T06:08:27.734Z','cli','snapshot',1,NULL,3,'{"first":true}',X'05a88a9f1fbc305341ecb13936ac6a5ea6716ab75dbf9b26825ab2a0007129c8',X'fa5ecbc33c11578e294ee9d40410979706a82783c75aba45b81e0860e22a86fd');
INSERT INTO event_log VALUES(4,NULL,'2026-12-25T06:08:27.886Z','2026-12-25T06:08:27.886Z','api','session.start',1,'54ec973c2364a32a',NULL,'{"pid":8240,"process_started":527711}',X'7810183cba3b1b35676b3bacf5a8734ae80f4b9ed69903cbc6238b29a0489856',X'85ad6864251b28129dd44b3ba8b3ccc9da68ab8a92113bc49a9d486cb79ec2f7');
INSERT INTO event_log VALUES(5,NULL,'2026-12-25T06:08:27.907Z','2026-12-25T06:08:27.907Z','api','prompt',1,'54ec973c2364a32a',5,NULL,X'58a8d47efe3d6eb368bffd69b7c5f993fa476c40bbb6c450dff4b27ee027a90d',X'b25dd906a41342956941ac52edab2b59f190a32ce0a390f83e878776ef20f682');
INSERT INTO event_log VALUES(6,NULL,'2026-12-25T06:08:27.935Z','2026-12-25T06:08:27.935Z','cli','plan.update',1,NULL,6,'{"plan":1,"status_now":"draft","count":2,"worded":[1,2]}',X'27dd4a6e2541ac1e035335f2dc27c478fdaedcd505f15bb9036d5d8f1c9b0e1e',X'bf80fcf04e4a4e10f35d113532307c6052139d2c85e7aeaa09b44a9e7c4afdf5');
INSERT INTO event_log VALUES(7,NULL,'2026-12-25T06:08:27.963Z','2026-12-25T06:08:27.963Z','cli','plan.update',1,NULL,7,'{"plan":1,"status_now":"running","count":2,"tasks":{"1":{"status":"running","started":7}}}',X'5e28457277fd05eeb48c487e4444d92ca538cb0a3b88098f9939a0d3db3b4f27',X'43273e521e6791c010b7359213b1354fe114df30b6541623901404c9bc998cac');
INSERT INTO event_log VALUES(8,X'efc33d4fa9e16e4e30061a2a2a51d850','2026-12-25T06:08:27.974Z','2026-12-25T06:08:27.974Z','api','tool.start',1,'54ec973c2364a32a',8,'{"status":"running","effect":"any"}',X'935e3c319073c0b2752ae8678315fd5bd0165475672e4569ac0f640513dda9e5',X'4448268dd66c89630b5c5496404cf53df4144b29ebe6bf9455e79afe920da421');
INSERT INTO event_log VALUES(9,X'03009dbb3030c4e2ac4a94bd31d288a1','2026-12-25T06:08:27.993Z','2026-12-25T06:08:27.993Z','api','tool.end',1,'54ec973c2364a32a',8,'{"status":"ok"}',NULL,X'b3737fb0c689eda3647fd8e652e392ecacfde3742e6efab511c4310915b2c044');
INSERT INTO event_log VALUES(10,X'88569b3ad13e26aa8a2994b9f4b75559','2026-12-25T06:08:28.004Z','2026-12-25T06:08:28.004Z','api','tool.start',1,'54ec973c2364a32a',10,'{"status":"running","effect":"any"}',X'489365dba5a869c60198cf4d218997945a975af589d16d0a159fac2c56e570e5',X'2f4b1c958c2a97ecedba5cff31189bb524e3242610d64d175618e84da6dd11ad');
INSERT INTO event_log VALUES(11,X'c1958203b66ad3fd654abfa3ae54a3e8','2026-12-25T06:08:28.027Z','2026-12-25T06:08:28.027Z','api','tool.end',1,'54ec973c2364a32a',10,'{"status":"ok"}',NULL,X'c0c11aa3a7cee6420417af9272728aa10ee498676897c57e9914b8654f1fccc3');
INSERT INTO event_log VALUES(12,X'320ce8546d52c8a653b7bb313c21421d','2026-12-25T06:08:28.032Z','2026-12-25T06:08:28.032Z','api','tool.start',1,'54ec973c2364a32a',12,'{"status":"running","effect":"any"}',X'3dab4a04315763093db45fe0e08a88e1be178925a9f88424b85b22f87c75517c',X'9b0c7bbb0be41df60052ae6ff5498277735c49c2c909d1091d410b1765c8e7d6');
INSERT INTO event_log VALUES(13,X'20d20e730d86b5b33e3e7557944d4665','2026-12-25T06:08:28.041Z','2026-12-25T06:08:28.041Z','api','tool.end',1,'54ec973c2364a32a',12,'{"status":"ok"}',NULL,X'de23c1de752e41ee273b0865a133e9db6d985e96c7b76350f9b525d99e92d8e5');
INSERT INTO event_log VALUES(14,X'b64bd9389479b41602c171902145c490','2026-12-25T06:08:28.042Z','2026-12-25T06:08:28.042Z','api','usage',1,'54ec973c2364a32a',NULL,'{"response":"d9287cba481cf309cf07c95155def657","tokens":[100,40,20]}',X'c5534aeaf1ee2a045357ea3d6154331ca029c9c699d4edec8587bdc68dd9e566',X'3fa4e7bd84744da092dff148196426c4803c3bfb0c2a1d4472ece10ce3f8098e');
INSERT INTO event_log VALUES(15,NULL,'2026-12-25T06:08:28.042Z','2026-12-25T06:08:28.042Z','api','message',1,'54ec973c2364a32a',15,'{"role":"assistant"}',X'869ce3be2488828bf44c0f4152da60ea11e271f64de55a1c5e215b674ae0b195',X'83e1d67f9e2e3879b1c052eee80858e06536a226ca87110bc6de89f2c4ec372b');
INSERT INTO event_log VALUES(16,NULL,'2026-12-25T06:08:28.128Z','2026-12-25T06:08:28.128Z','cli','undo',1,NULL,16,'{"status":"running"}',X'bf5c38bea32288c7a0587f0f4da0c8769eea4e87f9d370a48aa47271d647df30',X'9a9d25a9a231de1676a5a4ebcf08ab6aa2d46e4a9668524e345593c4c20e5dd1');
INSERT INTO event_log VALUES(17,NULL,'2026-12-25T06:08:28.128Z','2026-12-25T06:08:28.128Z','cli','write.plan',1,NULL,16,NULL,X'da765ca5b6244fbdf3c0c7fe3a3c871b326f8676375538ef221ddc5f489b3b12',X'2fa484727478c286d1a3ebcc9a2479dd5adbf3076bbae2212d743f310ac9d8bf');
INSERT INTO event_log VALUES(18,NULL,'2026-12-25T06:08:28.183Z','2026-12-25T06:08:28.183Z','cli','files',1,NULL,16,NULL,NULL,X'5b5714416acd03440015483e3510d6fafc755fd30f8b6bdf498382e8510321cf');
INSERT INTO event_log VALUES(19,NULL,'2026-12-25T06:08:28.192Z','2026-12-25T06:08:28.192Z','cli','write.end',1,NULL,16,'{"status":"ok","reversed":[12]}',NULL,X'7fa98fabdf222e104df541b6d685dfdfb3a81050973b5dc63b760ae04d815712');
INSERT INTO event_log VALUES(20,NULL,'2026-12-25T06:08:28.229Z','2026-12-25T06:08:28.229Z','cli','plan.update',1,NULL,20,'{"plan":1,"status_now":"running","count":2,"tasks":{"1":{"status":"done","finished":20,"step":20}}}',X'9018485e740e1f5967a47e3017c092ef25e622040847f55dec1d75aa7ec36117',X'21dd19bdc5dcac917c1b8de157b0004c365ae9f7254ed7697ffb8b9f3f34f773');
INSERT INTO event_log VALUES(21,NULL,'2026-12-25T06:08:28.273Z','2026-12-25T06:08:28.273Z','cli','note',1,NULL,21,'{"note":"decision"}',X'a903b3aa5e4b618eb005277564f52d9b716b0402a069439e0a1939eb7c0dd384',X'8bf2b66afff49f84504f92fa8ebb36709ad83b7f2190bd8241dccc019c190491');
INSERT INTO event_log VALUES(22,NULL,'2026-12-25T06:08:28.305Z','2026-12-25T06:08:28.305Z','cli','state.set',1,NULL,NULL,'{"scope":"workspace","slot":"463748be056ca6eefcf3ddf432dec590"}',X'6a8ff5201de643c8f5c1703e48296e5244cc39547aab03efd5e102a691828551',X'deda8ec1a412ab336620234b9bbaa0dbaef65c9f33b70191d697d3c165289b83');
INSERT INTO event_log VALUES(23,NULL,'2026-12-25T06:08:28.359Z','2026-12-25T06:08:28.359Z','cli','outside',1,NULL,23,NULL,X'811ceb7281fc259ce7bdecf8312149413368aa7b9bc6f8145cd931743843b058',X'7c27f4824da3dda77d3c34f123ece26dc0c11f080e15b95b64514db9cf057800');
INSERT INTO event_log VALUES(24,NULL,'2026-12-25T06:08:28.359Z','2026-12-25T06:08:28.359Z','cli','snapshot',1,NULL,24,NULL,X'a78b37c14a417beccc188bf39c355642a174331a3dd84ae777edc3587bf41542',X'767fdc1fa30cd72da9db044ae1e3f543845bfd7f76f3284d5a647087f52216c0');
INSERT INTO event_log VALUES(25,NULL,'2026-12-25T06:08:28.462Z','2026-12-25T06:08:28.462Z','cli','workspace.create',2,NULL,NULL,'{"uid":"cb3761b22cfce2bf382e522e771267d4","parent":1,"base_event":24,"base_step":24,"base_commit":null}',X'543c343893d2a209564fe7f8bb01da55ca339734208c01d762e0f55680be1312',X'b7fc467902db185e8c8d936d458109747ea58dc6e0d3694f257acdbfc7e9baf0');
INSERT INTO event_log VALUES(26,NULL,'2026-12-25T06:08:28.471Z','2026-12-25T06:08:28.471Z','cli','snapshot',2,NULL,26,'{"first":true}',X'31b89f6b0296bb579a3af5eda9c2241f1807494400a98b1b6317a2c6bc213f8b',X'14b3a86a1cc0ad96911688a943ef835a97a517ac652cbd995eff64b0984fea08');
INSERT INTO event_log VALUES(27,NULL,'2026-12-25T06:08:28.517Z','2026-12-25T06:08:28.517Z','cli','outside',2,NULL,27,NULL,X'164ea6ed7e32d01498513e983cfafc0244573bcbba18a3dbc6b4452180e7b79a',X'c196a2970850d417d8256fecdd2554d0a4777e3f67c29689911fd9d8e4efb135');
INSERT INTO event_log VALUES(28,NULL,'2026-12-25T06:08:28.525Z','2026-12-25T06:08:28.525Z','cli','merge',1,NULL,28,'{"source_workspace":2,"source_event":27,"status":"running"}',X'daef1072dd6524eb009681177eda9e08851ce604fa7f264978f25dc9ee9a1e8d',X'e215300f2d7a51b375880fa44a6edbd418d35fb55b3e76c6a35b059e313f8600');
INSERT INTO event_log VALUES(29,NULL,'2026-12-25T06:08:28.525Z','2026-12-25T06:08:28.525Z','cli','write.plan',1,NULL,28,NULL,X'ac31fe36b31bb212bd37c87908576e96a47926ba6f1a3e81fdd71a5087e54142',X'cc08753ef31259f03961bb9a7fc2bf8c559310d21e8ab0d7f6194c4e08858556');
INSERT INTO event_log VALUES(30,NULL,'2026-12-25T06:08:28.535Z','2026-12-25T06:08:28.535Z','cli','files',1,NULL,28,NULL,NULL,X'eaa9047549483659d3167030e0d5470dd2549cc973fbfd7101ba60d402a4446f');
INSERT INTO event_log VALUES(31,NULL,'2026-12-25T06:08:28.536Z','2026-12-25T06:08:28.536Z','cli','write.end',1,NULL,28,'{"status":"ok","reversed":[]}',NULL,X'8993ccde2ef3ce2e403a677e49e7d81e52de380c94756188c7e1b5fd0d4dec8c');
INSERT INTO event_log VALUES(32,NULL,'2026-12-25T06:08:28.705Z','2026-12-25T06:08:28.705Z','cli','erase',1,NULL,32,'{"payloads":{"5":"09ebd4211c53c3bcbb8a8c26b711ee050854888ee0f89bb36771271c0847f03a"},"contents":[]}',X'8045175f6bbb987d66031c3f4fe20e583646dcd3b3c43535679b7b442a3ad3d9',X'602b8fee56c3fd82d05119db95cb7bcebe3afb848c1889483cae8bc4df5ac670');
CREATE TABLE event_payloads (
    -- Record: the text of an event, kept apart so that it can be erased without breaking the chain.
    event_id INTEGER PRIMARY KEY REFERENCES event_log,
    salt     BLOB NOT NULL, -- goes with the body, so that an erased one cannot be guessed from its digest
    body     TEXT NOT NULL  -- a JSON object, secrets masked
);
INSERT INTO event_payloads VALUES(1,X'e451f0ee7dee29cff55c7229138d99be','{"name":"main","path":"/tmp/example-ko9_w0wi/shop"}');
INSERT INTO event_payloads VALUES(2,X'95e9381ec3b26bdcd40f30318d671392','{"branch":"main"}');
INSERT INTO event_payloads VALUES(3,X'c97672bd44213e8b6b6e89fa9226abfc','{"message":"first snapshot","summary":"first snapshot","author":"Example"}');
INSERT INTO event_payloads VALUES(4,X'2bf7f4c1e71e6bcdb75baab3da09eb58','{"agent":"example","external_id":"first","host":"example"}');
INSERT INTO event_payloads VALUES(5,X'c7838fa353e218e1c44ca00b8a845d4b','{"text":"Add coupons; the code word is [erased]","author":"Example"}');
INSERT INTO event_payloads VALUES(6,X'afec50f24b809e2d9498c6c07ce39e0e','{"summary":"new plan: Add coupons","title":"Add coupons","author":"Example","tasks":{"1":{"title":"Write them","description":"","files":[],"external_id":null},"2":{"title":"Test them","description":"","files":[],"external_id":null}}}');
INSERT INTO event_payloads VALUES(7,X'9c38fead8126d6a879d4efe6f07179ba','{"summary":"start task 1: Write them","author":"Example"}');
INSERT INTO event_payloads VALUES(8,X'c85e65e8eb3663432da898fcf760a54c','{"tool":"shell","call_id":"c33ef427d977921b","command":"echo ''# coupons'' >> shop/cart.py; chmod +x shop/cart.py","input":{"command":"echo ''# coupons'' >> shop/cart.py; chmod +x shop/cart.py"}}');
INSERT INTO event_payloads VALUES(10,X'dacb77a7ce4b0ea87de799cae7e4eca3','{"tool":"shell","call_id":"7d7a4abc5fe9ffa5","command":"mkdir empty; ln -s shop/cart.py link; echo x > \"$(printf ''odd\\\\name'')\"","input":{"command":"mkdir empty; ln -s shop/cart.py link; echo x > \"$(printf ''odd\\\\name'')\""}}');
INSERT INTO event_payloads VALUES(12,X'79ff8cbcdbc05922dd6654fe94210c61','{"tool":"shell","call_id":"47e753a9e38091a6","command":"rm .env big","input":{"command":"rm .env big"}}');
INSERT INTO event_payloads VALUES(14,X'afade465757209cb292b76badf2d4af2','{"model":"example-model"}');
INSERT INTO event_payloads VALUES(15,X'cf6f658a3631bc29ca05b1709908d162','{"text":"Coupons are in."}');
INSERT INTO event_payloads VALUES(16,X'71b89768f14568d69a225f8c0eabc4b1','{"summary":"undo step 12","author":"Example"}');
INSERT INTO event_payloads VALUES(17,X'f7fdf5ccdb44b769af6c56091a01caa6','{"writes":[[".env",null,["e5244d6f01389ecb8993959f6639601941103ed49cfc47d8b4e944391c92a0d3",33188,10]],["big",null,["aed631133f55254a37dd24dde3d1d1b7ada614c85fb953520d5dcb7d4b8ff2e5",33188,1500000]]],"kind":"undo","summary":"undo step 12","request":"bf13aaa4d109c040c1183920d38f30e9","reverses":{"12":[".env","big"]},"in_part":[],"merged":[],"uncertain":[],"omitted":{},"notes":[]}');
INSERT INTO event_payloads VALUES(20,X'ae2fdfbceaea7d4c7f89a5aaefad8ffc','{"summary":"finish task 1: Write them","author":"Example"}');
INSERT INTO event_payloads VALUES(21,X'bfeec3e1b63367f25827bb1099b66418','{"text":"Keep prices whole","author":"Example","summary":"decision: Keep prices whole"}');
INSERT INTO event_payloads VALUES(22,X'69808adf1c66d8d2d4eb5910b7951353','{"key":"port","value":8080}');
INSERT INTO event_payloads VALUES(23,X'f4b2b5252d28db02dd4646b0bd12c042','{"author":"Example"}');
INSERT INTO event_payloads VALUES(24,X'1a9063986c147c5d3bcdf201a75e551e','{"name":"kept","message":"A save point","summary":"kept: A save point","author":"Example"}');
INSERT INTO event_payloads VALUES(25,X'18acddb792b7ef43e4174c05a2ab6bdc','{"name":"side","path":"/tmp/example-ko9_w0wi/side"}');
INSERT INTO event_payloads VALUES(26,X'14072fbd9ec4031a52d4f797274d89b8','{"message":"first snapshot","summary":"first snapshot","author":"Example"}');
INSERT INTO event_payloads VALUES(27,X'8a78adca8504207cc8257e34b751ea32','{"author":"Example"}');
INSERT INTO event_payloads VALUES(28,X'd428d6b8ff744b9df4c03593e93a95d7','{"summary":"merge side","author":"Example"}');
INSERT INTO event_payloads VALUES(29,X'46c0b27598a906d0d8e9c4a18f512396','{"writes":[["side.txt",null,["47a9168d537500bda393728f21901c45d9a1493a405d06d6114c1095df1c80b9",33188,14]]],"kind":"merge","summary":"merge side","request":"6cd58c8c6fe993268e7853f222d3e1e0","reverses":{},"in_part":[],"merged":[],"uncertain":[],"omitted":{},"notes":[]}');
INSERT INTO event_payloads VALUES(32,X'4a98a0607b987ba1bdd6d57f557f755b','{"summary":"erase a text","author":"Example"}');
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
INSERT INTO contents VALUES(1,X'e5244d6f01389ecb8993959f6639601941103ed49cfc47d8b4e944391c92a0d3',10,'raw',NULL,0,'2026-12-25T06:08:27.727Z',X'4d4f44453d746573740a');
INSERT INTO contents VALUES(2,X'69aa73cf5bc3377a7d97f2e8d2bb773195815efe225af7f1be6f5b9306bbe14f',5,'raw',NULL,0,'2026-12-25T06:08:27.727Z',X'2e656e760a');
INSERT INTO contents VALUES(3,X'ea25f289c968cddbdd57319de7efcf0f90ef3e47a6316c314f3e6aa9f4c6ca5d',1048576,'zstd',NULL,0,'2026-12-25T06:08:27.727Z',X'28b52ffda00000100094000050303132333435363738390100f3ffcd0b124c000008320100fcff3910024c000008340100fcff3910024c000008360100fcff3910024c000008380100fcff3910024c000008300100fcff3910024c000008320100fcff3910024d000008340100fcff391002');
INSERT INTO contents VALUES(4,X'31b99c15f5d09200103d338e939143f39f6590f8c3cb9515200f4baa1f112f38',451424,'zstd',NULL,0,'2026-12-25T06:08:27.727Z',X'28b52ffda060e3060094000050363738393031323334350100f3ffcd0b124c000008380100fcff3910024c000008300100fcff3910024d0000083201005c631d0801');
INSERT INTO contents VALUES(5,X'aed631133f55254a37dd24dde3d1d1b7ada614c85fb953520d5dcb7d4b8ff2e5',1500000,'pieces',NULL,0,'2026-12-25T06:08:27.727Z',X'');
INSERT INTO contents VALUES(6,X'4858393361add30d0301fb999a770f5c57f0f5077ec6ead4770e4b0238d7a01e',340,'zstd',NULL,0,'2026-12-25T06:08:27.732Z',X'28b52ffd6054001d030024036465662070726963655f3028293a0a2020202072657475726e20300a3131323233333434353536363737383839393131310a16001e3b43c71ec7b1100386807ec060a00b300e74060c01fd80c14017601ce80c1802fa0183812ec038d019bfcd3c');
INSERT INTO contents VALUES(7,X'181a4ac413f01922de0cd340573ae1f496a11a627cc098acd3f15cb6d04d4f88',350,'zstd-prefix',6,1,'2026-12-25T06:08:27.988Z',X'28b52ffd605e00a50200f83030313232333334343535363637373838393931312320636f75706f6e730a1800579b40c71ec7b1100386807ec060a00b300e74060c01fd80c1401730ee0a9d0143403f6030d0058c7b992e0077d079db8215');
INSERT INTO contents VALUES(8,X'bad5c66e005e13f70c63843824fc085ae6fcc6e59dd516837f0eee20e95668b3',12,'raw',NULL,0,'2026-12-25T06:08:28.025Z',X'73686f702f636172742e7079');
INSERT INTO contents VALUES(9,X'73cb3858a687a8494ca3323053016282f3dad39d42cf62ca4e79dda2aac7d9ac',2,'raw',NULL,0,'2026-12-25T06:08:28.025Z',X'780a');
INSERT INTO contents VALUES(10,X'ccc6730b7fa7e27b02f876e3d915a8e95113167c47ccc18a8e41d27a26ada363',8,'raw',NULL,0,'2026-12-25T06:08:28.349Z',X'62792068616e640a');
INSERT INTO contents VALUES(11,X'47a9168d537500bda393728f21901c45d9a1493a405d06d6114c1095df1c80b9',14,'raw',NULL,0,'2026-12-25T06:08:28.510Z',X'66726f6d2074686520736964650a');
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
INSERT INTO workspace_rows VALUES(1,'0fbfba3fcd1bd12e458b810ad5f37731','main','/tmp/example-ko9_w0wi/shop',NULL,NULL,NULL,'2026-12-25T06:08:27.675Z',NULL,3,0,'main',NULL,0);
INSERT INTO workspace_rows VALUES(2,'cb3761b22cfce2bf382e522e771267d4','side','/tmp/example-ko9_w0wi/side',1,24,24,'2026-12-25T06:08:28.462Z',NULL,26,0,NULL,NULL,NULL);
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
INSERT INTO session_rows VALUES('54ec973c2364a32a','example','first',NULL,0,1,'api','example',NULL,NULL,NULL,'active','2026-12-25T06:08:27.886Z',NULL,4,8240,527711,NULL,NULL,NULL);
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
INSERT INTO step_rows VALUES(3,3,'2026-12-25T06:08:27.734Z',1,NULL,NULL,NULL,'snapshot',NULL,'Example','main',NULL,'first snapshot',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(5,5,'2026-12-25T06:08:27.907Z',1,'54ec973c2364a32a',1,5,'prompt','example','Example','main',NULL,'Add coupons; the code word is [erased]',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(6,6,'2026-12-25T06:08:27.935Z',1,NULL,NULL,NULL,'plan',NULL,'Example','main',NULL,'new plan: Add coupons',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(7,7,'2026-12-25T06:08:27.963Z',1,NULL,NULL,NULL,'plan',NULL,'Example','main',NULL,'start task 1: Write them',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(8,9,'2026-12-25T06:08:27.974Z',1,'54ec973c2364a32a',2,5,'tool','example','Example','main',NULL,'shell echo ''# coupons'' >> shop/cart.py; chmod +x shop/cart.py','ok',9,0,1,0);
INSERT INTO step_rows VALUES(10,11,'2026-12-25T06:08:28.004Z',1,'54ec973c2364a32a',3,5,'tool','example','Example','main',NULL,'shell mkdir empty; ln -s shop/cart.py link; echo x > "$(printf ''odd\\name'')"','ok',11,0,1,0);
INSERT INTO step_rows VALUES(12,13,'2026-12-25T06:08:28.032Z',1,'54ec973c2364a32a',4,5,'tool','example','Example','main',NULL,'shell rm .env big','ok',13,0,1,0);
INSERT INTO step_rows VALUES(15,15,'2026-12-25T06:08:28.042Z',1,'54ec973c2364a32a',5,5,'message','example','Example','main',NULL,'Coupons are in.',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(16,19,'2026-12-25T06:08:28.128Z',1,NULL,NULL,NULL,'undo',NULL,'Example','main',NULL,'undo step 12','ok',19,0,1,0);
INSERT INTO step_rows VALUES(20,20,'2026-12-25T06:08:28.229Z',1,NULL,NULL,NULL,'plan',NULL,'Example','main',NULL,'finish task 1: Write them',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(21,21,'2026-12-25T06:08:28.273Z',1,NULL,NULL,NULL,'note',NULL,'Example','main',NULL,'decision: Keep prices whole',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(23,23,'2026-12-25T06:08:28.359Z',1,NULL,NULL,NULL,'outside',NULL,'Example','main',NULL,'changes outside any agent',NULL,NULL,0,1,0);
INSERT INTO step_rows VALUES(24,24,'2026-12-25T06:08:28.359Z',1,NULL,NULL,NULL,'snapshot',NULL,'Example','main',NULL,'kept: A save point',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(26,26,'2026-12-25T06:08:28.471Z',2,NULL,NULL,NULL,'snapshot',NULL,'Example',NULL,NULL,'first snapshot',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(27,27,'2026-12-25T06:08:28.517Z',2,NULL,NULL,NULL,'outside',NULL,'Example',NULL,NULL,'changes outside any agent',NULL,NULL,0,1,0);
INSERT INTO step_rows VALUES(28,31,'2026-12-25T06:08:28.525Z',1,NULL,NULL,NULL,'merge',NULL,'Example','main',NULL,'merge side','ok',31,0,1,0);
INSERT INTO step_rows VALUES(32,32,'2026-12-25T06:08:28.705Z',1,NULL,NULL,NULL,'erase',NULL,'Example','main',NULL,'erase a text',NULL,NULL,0,0,0);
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
INSERT INTO usage_rows VALUES('d9287cba481cf309cf07c95155def657','54ec973c2364a32a','2026-12-25T06:08:28.042Z','example-model',100,40,20);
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
INSERT INTO folder_cache VALUES(1,1,X'',X'2134e05c0ce346e78a5db3a0343dced9',X'5ee59149bf329490313034383537363030',X'a8ccdf0a61a16312',X'',X'656d7074790073686f70',X'2e656e76002e67697469676e6f726500656d707479006c696e6b006e6f7465732e7478740073686f7000736964652e747874006f64645c6e616d6500626967',X'a48100000a00000000000000648ad797306af41871ab0198306af4188daf280000000000a48100000500000000000000f20a2f5a306af418f20a2f5a306af41866af280000000000ed4100000010000000000000d6566c8e306af418d6566c8e306af418f5af280000000000ffa100000c0000000000000038ae248f306af41838ae248f306af418f6af280000000000a481000008000000000000009c04d2a1306af4189c04d2a1306af41807b0280000000000ed41000000100000000000000350f959306af4180350f959306af41864af280000000000a48100000e000000000000007684c3ad306af41823accaad306af41860b0280000000000a4810000020000000000000038ae248f306af41838ae248f306af418f7af280000000000a481000060e31600000000002bb3aa98306af4182c87d198306af418e6af280000000000',X'010101010101010101');
INSERT INTO folder_cache VALUES(2,1,X'73686f70',X'4955e7d39388a57413fd8af489425106',X'a8ccdf0a61a16312',X'a8ccdf0a61a16312',NULL,X'',X'636172742e7079',X'ed8100005e010000000000005838848c306af418e7120a8d306af41865af280000000000',X'01');
INSERT INTO folder_cache VALUES(3,1,X'656d707479',X'e3b0c44298fc1c149afbf4c8996fb924',X'a8ccdf0a61a16312',X'a8ccdf0a61a16312',NULL,X'',X'',X'',X'');
INSERT INTO folder_cache VALUES(4,2,X'',X'3b36ab00ff5b479edc406a3754b6ec66',X'40723227e6a9a0f7313034383537363030',X'28d60153bfba114a',NULL,X'656d7074790073686f70',X'2e67697469676e6f726500656d707479006c696e6b006e6f7465732e7478740073686f7000736964652e747874006f64645c6e616d6500626967',X'a4810000050000000000000085d268a8306af41885d268a8306af41844b0280000000000ed4100000010000000000000545a70a9306af418ae237ba9306af41848b0280000000000ffa100000c00000000000000cfb673a9306af418cfb673a9306af41849b0280000000000a48100000800000000000000cfb673a9306af418cfb673a9306af4184ab0280000000000ed410000001000000000000088b778a9306af418ae237ba9306af4184cb0280000000000a48100000e00000000000000faf853ab306af418faf853ab306af41825b0280000000000a4810000020000000000000041eb76a9306af41841eb76a9306af4184bb0280000000000a481000060e31600000000006d1b3fa9306af4186d1b3fa9306af41845b0280000000000',X'0101010101010101');
INSERT INTO folder_cache VALUES(5,2,X'73686f70',X'bb1c3880580034345b97d7ce0bd49e9a',X'28d60153bfba114a',X'28d60153bfba114a',NULL,X'',X'636172742e7079',X'ed8100005e0100000000000088b778a9306af41888b778a9306af4184db0280000000000',X'01');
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
INSERT INTO plan_rows VALUES(1,1,'Add coupons','','running',0,NULL,6,20,'2026-12-25T06:08:28.229Z');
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
INSERT INTO search_progress VALUES('generation',30941624927986);
INSERT INTO search_progress VALUES('history',32);
INSERT INTO search_progress VALUES('layout',2);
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
INSERT INTO search_documents VALUES(5,NULL,NULL,NULL,8,X'28b52ffd20824503000206161b606bdbe824ae43e8fc57dfb8240b0432eded6351ab443b2ad0703c8e00223ad1181a06aedbc365c1e429da359a2120c16e8c4198cff199e77c3801637160f96c1aa6bddcf35ef5e8e8eb283d0a5a2929aa3415d422ec0604003a0f32a9ec37c9bd1c2614');
INSERT INTO search_documents VALUES(6,NULL,NULL,NULL,10,X'28b52ffd20b36d040032c81c1e508556078430a6efbef26958a54555a3a175bfe4c888f093a344667e137a271cb13e7b70e3b1b3b903c199c100cc482572720d4ff394c365a4c34e812de5a49970a901e7503373ffed1eebb3adb50621f3fe62277d3fe0b935be4f6994ce593bd608e9a45602a1d2520852682d924225c60208009c20daac46286a68a3982165a254bbc0144259ae09');
INSERT INTO search_documents VALUES(7,NULL,NULL,NULL,12,X'28b52ffd205a7d0200f4035b5b323132373238333739353532393535313632352c31312c5b5d2c5b227368656c6c222c222e656e76222c22626967225d2c22222c20202c305d5d0a726d050034cb70c6e90c6c9e93173831');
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
INSERT INTO search_history_data VALUES(1,X'1100175b');
INSERT INTO search_history_data VALUES(10,X'000000020101010001010101');
INSERT INTO search_history_data VALUES(137438953473,X'000002fd0230310406010204060601020402013209060102040101610d0801020306040601020302026464020601020201080102040402017208060102030103626967070c0101040102040206010206010463617274050e0101030102050701060102070204686d6f64050601020702036f64650206010205030475706f6e020601020301080102050402060102030306010202010564656369730b0601020501046563686f0506010202010601020a02046d707469060c01010301020302026e76070c0101030102030206010205020372617302060102080f0c010102010202010666696e6973680a06010202030372737401060102020d060102020102696e0806010204020173020601020701046b6565700b0801020206030270740d080102020601046c696e6b060c01010401020902016e060601020401046d657267100c01010201020202046b646972060601020201046e616d65060c01010601020e02026577030601020202036f74650b06010102010601020201036f6464060c01010501020d020575747369640c0601010203060101020104706c616e030c0101020102030106010102060601010202046f696e740d08010205060204726963650b080102030604036e7466060601020c020179050e0101040102060701060102080102726d0706010202010173060601020502036176650d0801020406020468656c6c05060101020106010102010601010203026f70050801020407010601020602036964650f0601020201080102030302076e617073686f74010c0101020102030c06010102010c010102010203020474617274040601020203026570090601020301047461736b040601020306060102030203657374030601020a03027874110601020402026865020601020404016d03080102090401060102060606010206020278740c06010203030601020301060102050104756e646f090c010102010202010577686f6c650b080102040602036f726402060102060204726974650306010208010601020506060102050101780506010208010601020b040d080e0f0812140b0a1b0c100e11120d0f09080c0a0e080e0b0e090f0d11180c0c0a1109080b150f101e0b09100a090913130e0d0a15');
CREATE TABLE IF NOT EXISTS 'search_history_idx'(segid, term, pgno, PRIMARY KEY(segid, term)) WITHOUT ROWID;
INSERT INTO search_history_idx VALUES(1,X'',2);
CREATE TABLE IF NOT EXISTS 'search_history_docsize'(id INTEGER PRIMARY KEY, sz BLOB);
INSERT INTO search_history_docsize VALUES(1,X'000102');
INSERT INTO search_history_docsize VALUES(2,X'000007');
INSERT INTO search_history_docsize VALUES(3,X'00010a');
INSERT INTO search_history_docsize VALUES(4,X'000105');
INSERT INTO search_history_docsize VALUES(5,X'00030a');
INSERT INTO search_history_docsize VALUES(6,X'00050d');
INSERT INTO search_history_docsize VALUES(7,X'000303');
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
