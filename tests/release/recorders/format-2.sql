PRAGMA application_id = 1684371059;
PRAGMA user_version = 2;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE recorder_info (
    -- Facts about the file itself: `id`, its random id.
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO recorder_info VALUES('id','f4e6987c02a4879300164d7e39cb2b20');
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
, format /* of the release that wrote the event; not hashed */ INTEGER NOT NULL DEFAULT 1);
INSERT INTO event_log VALUES(1,NULL,'2026-12-25T16:45:19.818Z','2026-12-25T16:45:19.818Z','cli','workspace.create',1,NULL,NULL,'{"uid":"1188c71180241f024dc576ca0a4a63b4"}',X'2c2b4556ad15fb8469ce0e948fba4c6cd51f390fdc96f0dd4159def021b3e253',X'acd7a8eb9204d62170ef27c7f137c14647370d23d5df4019f924cd3668e0cd52',2);
INSERT INTO event_log VALUES(2,NULL,'2026-12-25T16:45:19.884Z','2026-12-25T16:45:19.884Z','cli','git',1,NULL,NULL,'{"commit":null,"reflog_size":0}',X'c98faef22b6f412f097221cdda43358c76b08a3bef4d5642337fa16b85fa4a3d',X'a000fefe749b603c6ad506402596dc0c3ff4f817e77d2ef196ceffc594beb6ed',2);
INSERT INTO event_log VALUES(3,NULL,'2026-12-25T16:45:19.884Z','2026-12-25T16:45:19.884Z','cli','snapshot',1,NULL,3,'{"first":true}',X'9b45333c0c02fb24ea811437242a55d8ea3e76e8eaee3190e4147230ee15922f',X'80c5a5ec8607c18b5f5a47876e0fefd8625a1c1ef29ebd60b59fd35b172fad45',2);
INSERT INTO event_log VALUES(4,NULL,'2026-12-25T16:45:19.994Z','2026-12-25T16:45:19.994Z','api','session.start',1,'54ec973c2364a32a',NULL,'{"pid":5528,"process_started":681399}',X'9f54d10e191483a52a32e5d01d85b5507f21828043ebf33a0d070669f5ce4c87',X'74eb250bc2259c5993be9103eccff8c77877e3b2eee183484b6a169c0500c20e',2);
INSERT INTO event_log VALUES(5,NULL,'2026-12-25T16:45:20.003Z','2026-12-25T16:45:20.003Z','api','prompt',1,'54ec973c2364a32a',5,NULL,X'8e0cfba1edcc6198b84630aa8678862a665b97cdd1bdfbd6ccf0fff7beea3781',X'3dddd04145eb88a392f7b141ed327911a97f6064d7b48a6b8450b1f0e4d7b5dc',2);
INSERT INTO event_log VALUES(6,NULL,'2026-12-25T16:45:20.033Z','2026-12-25T16:45:20.033Z','cli','plan.update',1,NULL,6,'{"plan":1,"status_now":"draft","count":2,"worded":[1,2]}',X'3297bcbb0c89b1f0b277bdbdf8dded9a0d789c4facca8a3d3260aa11ebc4a905',X'5b48f65ebe818d120edbdb40a599d655565f45c1dc22a1fb9d9d32bf64dcfa7d',2);
INSERT INTO event_log VALUES(7,NULL,'2026-12-25T16:45:20.047Z','2026-12-25T16:45:20.047Z','cli','plan.update',1,NULL,7,'{"plan":1,"status_now":"running","count":2,"tasks":{"1":{"status":"running","started":7}}}',X'fe13a15b8406b3e28118fb5cd83ed34b50a0efa4c127e89c576a644922adf645',X'b1f7563aaa70a13612376c7d7e993bdc2e6bd697541139d900944f95dcd9e5f6',2);
INSERT INTO event_log VALUES(8,X'71ab5aeceb81c8d0af16377a63636c46','2026-12-25T16:45:20.056Z','2026-12-25T16:45:20.056Z','api','tool.start',1,'54ec973c2364a32a',8,'{"status":"running","effect":"any"}',X'21ff7c7993fa3175ed75d23da08ddde5c1d2eb4e72a729e208ac7588c0387421',X'6282af790055699cc7cea8c5f6e417ffa43a7599d5eb18a4754b98726faa5ff8',2);
INSERT INTO event_log VALUES(9,X'79402c52982854fee4140c16b55bc35c','2026-12-25T16:45:20.094Z','2026-12-25T16:45:20.094Z','api','tool.end',1,'54ec973c2364a32a',8,'{"status":"ok"}',NULL,X'40870c2b2bcdaf914d191111649c586532efb7d26777f787dddb90281060c937',2);
INSERT INTO event_log VALUES(10,X'a72d4a8a423dba22e8bd9d4dfc66dd10','2026-12-25T16:45:20.135Z','2026-12-25T16:45:20.135Z','api','tool.start',1,'54ec973c2364a32a',10,'{"status":"running","effect":"any"}',X'd09547376533baf274fc5009a737ca61312b305f6765011382b2609b707530f0',X'4b7da2dfb9ec00d5d7830c373ca9f0c02b0710ad1a3c2969ed514130c227dbad',2);
INSERT INTO event_log VALUES(11,X'd9c32549ac321fcd76bbbffb749ab878','2026-12-25T16:45:20.164Z','2026-12-25T16:45:20.164Z','api','tool.end',1,'54ec973c2364a32a',10,'{"status":"ok"}',NULL,X'8b65ae40708c90e2d2f5b46c4f2efb6a47039f8a2e22c8306e2876e7a76a8b8c',2);
INSERT INTO event_log VALUES(12,X'5e681d30c74c5252760cfd0576e6d576','2026-12-25T16:45:20.181Z','2026-12-25T16:45:20.181Z','api','tool.start',1,'54ec973c2364a32a',12,'{"status":"running","effect":"any"}',X'0f0e36720a6dabf2768a3dea26b6d20e84c8c8292f96e959c524a921c3389068',X'0ccf15bd3254a77ec200bd26c5a532ddc1b59999b78d92c1eae5ccadad509a38',2);
INSERT INTO event_log VALUES(13,X'd3c4c266a10d90aa6ce094de4ca97992','2026-12-25T16:45:20.198Z','2026-12-25T16:45:20.198Z','api','tool.end',1,'54ec973c2364a32a',12,'{"status":"ok"}',NULL,X'6653f3ae85ccfb8e611419c1c855099a4c58f46d8bc5bfff47ccae9eb95e4a79',2);
INSERT INTO event_log VALUES(14,X'cb30213d4e2fe47d79192a119291b2ed','2026-12-25T16:45:20.208Z','2026-12-25T16:45:20.208Z','api','usage',1,'54ec973c2364a32a',NULL,'{"response":"fcd1ce1014d92062d60c071b99ddfa75","tokens":[100,40,20],"cache_writes":[0,0]}',X'aaba6a8748067521f3e2a85a8cc2b17a854107ed217de79685c20b32153b1fc2',X'624e617a1f620237b20b5570d14052b758bd4e08b905b248aed898db32408c38',2);
INSERT INTO event_log VALUES(15,NULL,'2026-12-25T16:45:20.209Z','2026-12-25T16:45:20.209Z','api','message',1,'54ec973c2364a32a',15,'{"role":"assistant"}',X'bf53323fd08fdedb4cfdbf763088a0cbbf8f692b06ee61e37c5c41d338dd1571',X'a160c3add772e85ad6fa37885a79d1e9d50c13cfacf0cd35cedb79b436cdb855',2);
INSERT INTO event_log VALUES(16,NULL,'2026-12-25T16:45:20.393Z','2026-12-25T16:45:20.393Z','cli','undo',1,NULL,16,'{"status":"running"}',X'f0b33d103507222622ad76b41e524bb10cef4d16dd35cc8f83a6bf8a40d1152a',X'3e53d51871b8b5edc20a53f8de946e36d45417839e64573c3e989bbf90340787',2);
INSERT INTO event_log VALUES(17,NULL,'2026-12-25T16:45:20.394Z','2026-12-25T16:45:20.394Z','cli','write.plan',1,NULL,16,NULL,X'39b5580ee674f2a83bb11537917078a41ed305c6224da7ef4adfc3fe156d178e',X'1aa8ca1a247204360aad0ddfdb95f8e8e7bc2b8954831a6385639cf36a0bfe05',2);
INSERT INTO event_log VALUES(18,NULL,'2026-12-25T16:45:20.486Z','2026-12-25T16:45:20.486Z','cli','files',1,NULL,16,NULL,NULL,X'7d80a9d2f678fc27560150aabe766c839ed47f9eac74733056d76b9ea652f079',2);
INSERT INTO event_log VALUES(19,NULL,'2026-12-25T16:45:20.487Z','2026-12-25T16:45:20.487Z','cli','write.end',1,NULL,16,'{"status":"ok","reversed":[12]}',NULL,X'4dd149457b35f7578cecc7829dece4d65f413860d37465861cdb024bf3b05cf7',2);
INSERT INTO event_log VALUES(20,NULL,'2026-12-25T16:45:20.572Z','2026-12-25T16:45:20.572Z','cli','plan.update',1,NULL,20,'{"plan":1,"status_now":"running","count":2,"tasks":{"1":{"status":"done","finished":20,"step":20}}}',X'3029310c06e44fccb5a2aa644413d7af82f260fb5267278529969dfa86d1444a',X'42165211520a20cb283cf5ada933a8ca801be955b7962a84179e9bf5e80dd4f8',2);
INSERT INTO event_log VALUES(21,NULL,'2026-12-25T16:45:20.649Z','2026-12-25T16:45:20.649Z','cli','note',1,NULL,21,'{"note":"decision"}',X'fc736c93d66f0b7c8061707b4b459e34b4873eabee152cdc49f13598a086357f',X'c8701e36b29a8c74340044c7b02731f7a433a91b95c598f0abb0912df0bd74f7',2);
INSERT INTO event_log VALUES(22,NULL,'2026-12-25T16:45:20.737Z','2026-12-25T16:45:20.737Z','cli','state.set',1,NULL,NULL,'{"scope":"workspace","slot":"463748be056ca6eefcf3ddf432dec590"}',X'74a3535286f6f1013fe0a7f7ee195d9b5efaaf759b86c0b4a5df39a05c805126',X'375e0de36fad2a486a7c1852460553f82f1c8fe3f0b8ecfcd7b6b68ed4e21711',2);
INSERT INTO event_log VALUES(23,NULL,'2026-12-25T16:45:20.825Z','2026-12-25T16:45:20.825Z','cli','outside',1,NULL,23,NULL,X'5c41ee65cda6a4710987738f6dd7c0dde647b3227574b0cbea2fa038da43b450',X'3bbb95f9893eb278e510110e7a83399d9e4e3f52f111d8af93a29cd6656bce31',2);
INSERT INTO event_log VALUES(24,NULL,'2026-12-25T16:45:20.826Z','2026-12-25T16:45:20.826Z','cli','snapshot',1,NULL,24,NULL,X'9ab8f77ac24211ad122eb1d5c4ceef0203ee154e314a84e7e699c74819f828e6',X'b1aa682f6a6d02b7dc3fdf4c102c1df389cba446abc23a26586d5054b991d6a7',2);
INSERT INTO event_log VALUES(25,NULL,'2026-12-25T16:45:20.992Z','2026-12-25T16:45:20.992Z','cli','workspace.create',2,NULL,NULL,'{"uid":"b49ffccb409b73dee10eb859b03cd246","parent":1,"base_event":24,"base_step":24,"base_commit":null}',X'50cb7b3ceef021ef27527b372ef650e8d5a1b92dc0b63c104dbc0919ad4fa912',X'2b6acbb20d39581f57ab5a59c40f578fcf1c4446742838f6863d2a105a5db9d9',2);
INSERT INTO event_log VALUES(26,NULL,'2026-12-25T16:45:21.008Z','2026-12-25T16:45:21.008Z','cli','snapshot',2,NULL,26,'{"first":true}',X'39ff9aaa35eec9b95e9aa74f5bbdf0abee0e96e09af1a8d09f61e112c602d36e',X'8b5702d3c58642d38c112487c13b934c44b112ec399de587060e437c7f6b09f5',2);
INSERT INTO event_log VALUES(27,NULL,'2026-12-25T16:45:21.056Z','2026-12-25T16:45:21.056Z','cli','outside',2,NULL,27,NULL,X'6e9986322f832366807b32ece02a8e8dd48f7a0c24ef6aabd02e4f224c4d4403',X'76a17afed1540004b00ec27e30c44828253f273e8ffa56da01fef024a93da264',2);
INSERT INTO event_log VALUES(28,NULL,'2026-12-25T16:45:21.064Z','2026-12-25T16:45:21.064Z','cli','merge',1,NULL,28,'{"source_workspace":2,"source_event":27,"status":"running"}',X'e553ebf62ac0b75cd1e41883ab5e5dd79ea8361f2633a451a2e6de5153d68a60',X'2e92bacd662bd1d13aa9bee19c571ab14636f886141264e0782a58ee5f8e20e9',2);
INSERT INTO event_log VALUES(29,NULL,'2026-12-25T16:45:21.065Z','2026-12-25T16:45:21.065Z','cli','write.plan',1,NULL,28,NULL,X'd996a5d70044478846db194fb617aab1a5f50348960a0a22938607e4056c0988',X'246a10210d6494e76310e508b155de0e2a9cce56741a86977f81008469c6e9a7',2);
INSERT INTO event_log VALUES(30,NULL,'2026-12-25T16:45:21.077Z','2026-12-25T16:45:21.077Z','cli','files',1,NULL,28,NULL,NULL,X'b7382a2fc25d1b92183e1d3dffa1d62b0b651f5536313fc927ee8959f5429da6',2);
INSERT INTO event_log VALUES(31,NULL,'2026-12-25T16:45:21.077Z','2026-12-25T16:45:21.077Z','cli','write.end',1,NULL,28,'{"status":"ok","reversed":[]}',NULL,X'247eca715b63b5c37a5234fc43e4388fcb9098c842742ac2368076c2f34f792b',2);
INSERT INTO event_log VALUES(32,NULL,'2026-12-25T16:45:21.210Z','2026-12-25T16:45:21.210Z','cli','erase',1,NULL,32,'{"payloads":{"5":"262c76597bf37497e1fecc2dea8c36c5c78b794e53756c9840342a61d2498b40"},"contents":[]}',X'41e9103a50432dbd0c296b74c2bc15428f0cf13205822e8b443104aee53783eb',X'54f486451dba8c44e129390c240c7efb0f61f9ccf531abc94c4726982ce7cca9',2);
INSERT INTO event_log VALUES(33,NULL,'2026-12-25T16:45:21.468Z','2026-12-25T16:45:21.500Z','hook','session.start',1,'5b8fe11e4314a040',NULL,'{"pid":null,"process_started":null}',X'bf1de54bb1c7524b5931312619a21bdd844bdf39231fc0bcb80a35a8c6f5d458',X'7c74cf49a3dbf8a0ab8761f6af394167c44bf9e131075c963498711312b08f62',2);
INSERT INTO event_log VALUES(34,NULL,'2026-12-25T16:45:21.501Z','2026-12-25T16:45:21.501Z','hook','git',1,NULL,NULL,'{"commit":"a66e03bf17daed832e3351fcd02db67c39b47a46","reflog_size":154,"move":"commit","by":null}',X'2c1bbd62212322064d473a098ecbad23d10e133abaa6582d29d352753a213fbd',X'de5ff73f895f528ff6d10b65987c3fcbac996289d565b19ca4a65b692a590d38',2);
INSERT INTO event_log VALUES(35,X'dd3d1c4431e7f7bce2649fcee7c383aa','2026-12-25T16:45:21.468Z','2026-12-25T16:45:21.501Z','hook','tool.start',1,'5b8fe11e4314a040',35,'{"status":"running","effect":"any"}',X'c6dce069fb019e3d65dc9586c15de95f3c529278efe4234f9534f1c224aaadfa',X'7e823511633c252a24821937b92b2f41590c12e69b551b5352116ef44e0ab192',2);
INSERT INTO event_log VALUES(36,NULL,'2026-12-25T16:45:21.523Z','2026-12-25T16:45:21.523Z','hook','effects',1,'5b8fe11e4314a040',35,'{"changed":true}',X'e34f82ede1e09a83bbb30ee56b99e75cecfb6cd83cc6b65c0edf37bc54a0fa04',X'5286c0e9f5a8071a8a327d0b595390ee6f425cc7e0fad87de803313632b0e364',2);
INSERT INTO event_log VALUES(37,NULL,'2026-12-25T16:45:21.529Z','2026-12-25T16:45:21.529Z','hook','effects',1,'5b8fe11e4314a040',35,'{"changed":true}',X'4f19c6031596530e202c37613c47898e9f0e7db5372bdc5adf99b4faeae8105b',X'1e991b460a7076d7aa956f68b2a284bd1ca088c4cd431e15a19d6b250e767236',2);
INSERT INTO event_log VALUES(38,NULL,'2026-12-25T16:45:21.531Z','2026-12-25T16:45:21.531Z','hook','effects',1,'5b8fe11e4314a040',35,'{"changed":true}',X'a69269340b51968107f0d8ea04b2195fd0fe5e9d114d9d2066b877bf275c3948',X'ab9c38359e6e544d43f2574d4432b7ec7a7b769c52466d9a550d16e62a3aff32',2);
INSERT INTO event_log VALUES(39,NULL,'2026-12-25T16:45:21.535Z','2026-12-25T16:45:21.535Z','hook','git',1,NULL,NULL,'{"commit":null,"reflog_size":0,"move":"switch","by":35}',X'2fe1967249e0f4cfdd629a4e5203701cb1a958dd83f2753693daafcb81b5cc39',X'2d92089ccee06da91940c429e1cea25d66f9efe5bd5cd457138c342cc6534997',2);
INSERT INTO event_log VALUES(40,X'8576272d6617a8c938ad679211c4ce7f','2026-12-25T16:45:21.514Z','2026-12-25T16:45:21.535Z','hook','tool.end',1,'5b8fe11e4314a040',35,'{"status":"ok"}',NULL,X'6f3b49aa87787d5c272d63a4417ccea09ca354b3aabe584d6366cfe4a322894b',2);
CREATE TABLE event_payloads (
    -- Record: the text of an event, kept apart so that it can be erased without breaking the chain.
    event_id INTEGER PRIMARY KEY REFERENCES event_log,
    salt     BLOB NOT NULL, -- goes with the body, so that an erased one cannot be guessed from its digest
    body     TEXT NOT NULL  -- a JSON object, secrets masked
);
INSERT INTO event_payloads VALUES(1,X'37aab6a35d251cf6e5a5825856f37ad4','{"name":"main","path":"/tmp/example-430d3fzf/shop"}');
INSERT INTO event_payloads VALUES(2,X'b3e9d12e680b5153f18b0a2d5040a614','{"branch":"main"}');
INSERT INTO event_payloads VALUES(3,X'a5013206e8cb5c4aff6ec8de6875e06e','{"message":"first snapshot","summary":"first snapshot","author":"Example"}');
INSERT INTO event_payloads VALUES(4,X'69bd36f289db638c6e6414f90acecc4b','{"agent":"example","external_id":"first","host":"example"}');
INSERT INTO event_payloads VALUES(5,X'9e61dbfdba2f5acda2367193ef73720b','{"text":"Add coupons; the code word is [erased]","author":"Example"}');
INSERT INTO event_payloads VALUES(6,X'f8809989439228daa4d38ab73079bb63','{"summary":"new plan: Add coupons","title":"Add coupons","author":"Example","tasks":{"1":{"title":"Write them","description":"","files":[],"external_id":null},"2":{"title":"Test them","description":"","files":[],"external_id":null}}}');
INSERT INTO event_payloads VALUES(7,X'096e4a5bf389ec878b2582df837e27a2','{"summary":"start task 1: Write them","author":"Example"}');
INSERT INTO event_payloads VALUES(8,X'e4d4e1f59f8f49ecf8b3ebdccb8f7e9f','{"tool":"shell","call_id":"cc098d15fc524314","command":"echo ''# coupons'' >> shop/cart.py; chmod +x shop/cart.py","input":{"command":"echo ''# coupons'' >> shop/cart.py; chmod +x shop/cart.py"}}');
INSERT INTO event_payloads VALUES(10,X'54923371cc2287c6d78fcc32656e843c','{"tool":"shell","call_id":"cabec344be03fdcd","command":"mkdir empty; ln -s shop/cart.py link; echo x > \"$(printf ''odd\\\\name'')\"","input":{"command":"mkdir empty; ln -s shop/cart.py link; echo x > \"$(printf ''odd\\\\name'')\""}}');
INSERT INTO event_payloads VALUES(12,X'0882e2e567b9efc79254e94d366c179f','{"tool":"shell","call_id":"394bd461d4546c84","command":"rm .env big","input":{"command":"rm .env big"}}');
INSERT INTO event_payloads VALUES(14,X'a9eb92e032f65479fe736c0141dee635','{"model":"example-model"}');
INSERT INTO event_payloads VALUES(15,X'f4226fdd88dfe1c49030de2ea819b6ec','{"text":"Coupons are in."}');
INSERT INTO event_payloads VALUES(16,X'2d0341ae70be84b33394bc41510d8f2d','{"summary":"undo step 12","author":"Example"}');
INSERT INTO event_payloads VALUES(17,X'22447aa43b05cc7edbb84eb4858d04be','{"writes":[[".env",null,["e5244d6f01389ecb8993959f6639601941103ed49cfc47d8b4e944391c92a0d3",33188,10]],["big",null,["aed631133f55254a37dd24dde3d1d1b7ada614c85fb953520d5dcb7d4b8ff2e5",33188,1500000]]],"kind":"undo","summary":"undo step 12","request":"40aea0d66de1968046b40a39e7c47ab8","reverses":{"12":[".env","big"]},"in_part":[],"reverses_lines":{},"lines":[],"merged":[],"uncertain":[],"omitted":{},"notes":[],"actions":[],"effects_left":[],"emptied":[]}');
INSERT INTO event_payloads VALUES(20,X'd8f356a8963995142e268d6e5120cc9a','{"summary":"finish task 1: Write them","author":"Example"}');
INSERT INTO event_payloads VALUES(21,X'd8001a460db10f51793d653a7b8c98b1','{"text":"Keep prices whole","author":"Example","summary":"decision: Keep prices whole"}');
INSERT INTO event_payloads VALUES(22,X'7841a9a37c55cb4135764b7d145f834a','{"key":"port","value":8080}');
INSERT INTO event_payloads VALUES(23,X'6e0315ccee2022a1f84db7a5233520a6','{"author":"Example"}');
INSERT INTO event_payloads VALUES(24,X'6c3fd7796454f7088f163a90ebe7b9a8','{"name":"kept","message":"A save point","summary":"kept: A save point","author":"Example"}');
INSERT INTO event_payloads VALUES(25,X'83e819d0d7c20a9b078bdd4b1f4fd022','{"name":"side","path":"/tmp/example-430d3fzf/side"}');
INSERT INTO event_payloads VALUES(26,X'0229847cf1a246e441c41e3e21e499cb','{"message":"first snapshot","summary":"first snapshot","author":"Example"}');
INSERT INTO event_payloads VALUES(27,X'32e0a6181454387e9df0de11e4b1af05','{"author":"Example"}');
INSERT INTO event_payloads VALUES(28,X'cb293d6dae4995782b35f2b574c9f2d6','{"summary":"merge side","author":"Example"}');
INSERT INTO event_payloads VALUES(29,X'19671e1b9b8b5380e8f4be19de847666','{"writes":[["side.txt",null,["47a9168d537500bda393728f21901c45d9a1493a405d06d6114c1095df1c80b9",33188,14]]],"kind":"merge","summary":"merge side","request":"6cd58c8c6fe993268e7853f222d3e1e0","reverses":{},"in_part":[],"reverses_lines":{},"lines":[],"merged":[],"uncertain":[],"omitted":{},"notes":[],"actions":[],"effects_left":[],"emptied":[]}');
INSERT INTO event_payloads VALUES(32,X'a3476c60593da13c56bdd4999993d69e','{"summary":"erase a text","author":"Example"}');
INSERT INTO event_payloads VALUES(33,X'65b7e219ff0a6c6ecbbd9bb4c843eb92','{"agent":"claude","external_id":"second","host":"example"}');
INSERT INTO event_payloads VALUES(34,X'90d924ed9e6a9309939442ea35ba1ca0','{"branch":"main"}');
INSERT INTO event_payloads VALUES(35,X'ebe7f08c77332282529e804772217451','{"tool":"Bash","call_id":"1","command":"rm -r data dev.db .git ../dotfile","cwd":"/tmp/example-430d3fzf/shop","input":{"command":"rm -r data dev.db .git ../dotfile"}}');
INSERT INTO event_payloads VALUES(36,X'7efcc9d45c44395f8c61e7e3624df0c5','{"effects":[{"kind":"outside","target":"/tmp/example-430d3fzf/dotfile","change":"deleted","size":5,"restorable":true,"destructive":true,"on_request":false,"entry":"852655c40cccca8dcbe49cf2"}]}');
INSERT INTO event_payloads VALUES(37,X'5f5722da474b3385f18e439e5a4c7bb1','{"effects":[{"kind":"database","target":"dev.db","change":"deleted","size":1024,"restorable":true,"destructive":true,"on_request":false,"entry":"24f2936a0a79d89ef29b4d8b","details":{"after":"absent","had_journal":false,"verdict":"lost"}},{"kind":"ignored","target":"data","change":"deleted","size":9,"restorable":true,"destructive":true,"on_request":false,"entry":"97f9767b2307bc7ab784dabd","note":"1 file"}]}');
INSERT INTO event_payloads VALUES(38,X'c3a30c059ef4c9960d29f759d94eb315','{"effects":[{"kind":"git","target":".git","change":"deleted","size":1047,"restorable":true,"destructive":true,"on_request":false,"entry":"ca3756496ac2f2c78c4dc259"}]}');
INSERT INTO event_payloads VALUES(39,X'2204ec5e98ad6a360c6ab6a1b2d5fed9','{"branch":null}');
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
INSERT INTO change_log VALUES(3,X'2e67697469676e6f7265',1,3,'added',NULL,NULL,NULL,X'a4a31c27f3eea81be3106613dfc4237cc0324770051de62cf85be9ccabd94194',33188,19,1,0,NULL,NULL);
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
INSERT INTO change_log VALUES(26,X'2e67697469676e6f7265',2,26,'added',NULL,NULL,NULL,X'a4a31c27f3eea81be3106613dfc4237cc0324770051de62cf85be9ccabd94194',33188,19,1,0,NULL,NULL);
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
INSERT INTO contents VALUES(1,X'e5244d6f01389ecb8993959f6639601941103ed49cfc47d8b4e944391c92a0d3',10,'raw',NULL,0,'2026-12-25T16:45:19.861Z',X'4d4f44453d746573740a');
INSERT INTO contents VALUES(2,X'a4a31c27f3eea81be3106613dfc4237cc0324770051de62cf85be9ccabd94194',19,'raw',NULL,0,'2026-12-25T16:45:19.861Z',X'2e656e760a2f646174610a2f6465762e64620a');
INSERT INTO contents VALUES(3,X'ea25f289c968cddbdd57319de7efcf0f90ef3e47a6316c314f3e6aa9f4c6ca5d',1048576,'zstd',NULL,0,'2026-12-25T16:45:19.861Z',X'28b52ffda00000100094000050303132333435363738390100f3ffcd0b124c000008320100fcff3910024c000008340100fcff3910024c000008360100fcff3910024c000008380100fcff3910024c000008300100fcff3910024c000008320100fcff3910024d000008340100fcff391002');
INSERT INTO contents VALUES(4,X'31b99c15f5d09200103d338e939143f39f6590f8c3cb9515200f4baa1f112f38',451424,'zstd',NULL,0,'2026-12-25T16:45:19.861Z',X'28b52ffda060e3060094000050363738393031323334350100f3ffcd0b124c000008380100fcff3910024c000008300100fcff3910024d0000083201005c631d0801');
INSERT INTO contents VALUES(5,X'aed631133f55254a37dd24dde3d1d1b7ada614c85fb953520d5dcb7d4b8ff2e5',1500000,'pieces',NULL,0,'2026-12-25T16:45:19.862Z',X'');
INSERT INTO contents VALUES(6,X'4858393361add30d0301fb999a770f5c57f0f5077ec6ead4770e4b0238d7a01e',340,'zstd',NULL,0,'2026-12-25T16:45:19.862Z',X'28b52ffd6054001d030024036465662070726963655f3028293a0a2020202072657475726e20300a3131323233333434353536363737383839393131310a16001e3b43c71ec7b1100386807ec060a00b300e74060c01fd80c14017601ce80c1802fa0183812ec038d019bfcd3c');
INSERT INTO contents VALUES(7,X'181a4ac413f01922de0cd340573ae1f496a11a627cc098acd3f15cb6d04d4f88',350,'zstd-prefix',6,1,'2026-12-25T16:45:20.069Z',X'28b52ffd605e00a50200f83030313232333334343535363637373838393931312320636f75706f6e730a1800579b40c71ec7b1100386807ec060a00b300e74060c01fd80c1401730ee0a9d0143403f6030d0058c7b992e0077d079db8215');
INSERT INTO contents VALUES(8,X'bad5c66e005e13f70c63843824fc085ae6fcc6e59dd516837f0eee20e95668b3',12,'raw',NULL,0,'2026-12-25T16:45:20.158Z',X'73686f702f636172742e7079');
INSERT INTO contents VALUES(9,X'73cb3858a687a8494ca3323053016282f3dad39d42cf62ca4e79dda2aac7d9ac',2,'raw',NULL,0,'2026-12-25T16:45:20.158Z',X'780a');
INSERT INTO contents VALUES(10,X'ccc6730b7fa7e27b02f876e3d915a8e95113167c47ccc18a8e41d27a26ada363',8,'raw',NULL,0,'2026-12-25T16:45:20.813Z',X'62792068616e640a');
INSERT INTO contents VALUES(11,X'47a9168d537500bda393728f21901c45d9a1493a405d06d6114c1095df1c80b9',14,'raw',NULL,0,'2026-12-25T16:45:21.039Z',X'66726f6d2074686520736964650a');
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
INSERT INTO workspace_rows VALUES(1,'1188c71180241f024dc576ca0a4a63b4','main','/tmp/example-430d3fzf/shop',NULL,NULL,NULL,'2026-12-25T16:45:19.818Z',NULL,3,0,NULL,NULL,0);
INSERT INTO workspace_rows VALUES(2,'b49ffccb409b73dee10eb859b03cd246','side','/tmp/example-430d3fzf/side',1,24,24,'2026-12-25T16:45:20.992Z',NULL,26,0,NULL,NULL,NULL);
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
INSERT INTO session_rows VALUES('54ec973c2364a32a','example','first',NULL,0,1,'api','example',NULL,NULL,NULL,'active','2026-12-25T16:45:19.994Z',NULL,4,5528,681399,NULL,NULL,NULL);
INSERT INTO session_rows VALUES('5b8fe11e4314a040','claude','second',NULL,0,1,'hook','example',NULL,NULL,NULL,'active','2026-12-25T16:45:21.468Z',NULL,33,NULL,NULL,NULL,NULL,NULL);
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
INSERT INTO step_rows VALUES(3,3,'2026-12-25T16:45:19.884Z',1,NULL,NULL,NULL,'snapshot',NULL,'Example','main',NULL,'first snapshot',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(5,5,'2026-12-25T16:45:20.003Z',1,'54ec973c2364a32a',1,5,'prompt','example','Example','main',NULL,'Add coupons; the code word is [erased]',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(6,6,'2026-12-25T16:45:20.033Z',1,NULL,NULL,NULL,'plan',NULL,'Example','main',NULL,'new plan: Add coupons',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(7,7,'2026-12-25T16:45:20.047Z',1,NULL,NULL,NULL,'plan',NULL,'Example','main',NULL,'start task 1: Write them',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(8,9,'2026-12-25T16:45:20.056Z',1,'54ec973c2364a32a',2,5,'tool','example','Example','main',NULL,'shell echo ''# coupons'' >> shop/cart.py; chmod +x shop/cart.py','ok',9,0,1,0);
INSERT INTO step_rows VALUES(10,11,'2026-12-25T16:45:20.135Z',1,'54ec973c2364a32a',3,5,'tool','example','Example','main',NULL,'shell mkdir empty; ln -s shop/cart.py link; echo x > "$(printf ''odd\\name'')"','ok',11,0,1,0);
INSERT INTO step_rows VALUES(12,13,'2026-12-25T16:45:20.181Z',1,'54ec973c2364a32a',4,5,'tool','example','Example','main',NULL,'shell rm .env big','ok',13,0,1,0);
INSERT INTO step_rows VALUES(15,15,'2026-12-25T16:45:20.209Z',1,'54ec973c2364a32a',5,5,'message','example','Example','main',NULL,'Coupons are in.',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(16,19,'2026-12-25T16:45:20.393Z',1,NULL,NULL,NULL,'undo',NULL,'Example','main',NULL,'undo step 12','ok',19,0,1,0);
INSERT INTO step_rows VALUES(20,20,'2026-12-25T16:45:20.572Z',1,NULL,NULL,NULL,'plan',NULL,'Example','main',NULL,'finish task 1: Write them',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(21,21,'2026-12-25T16:45:20.649Z',1,NULL,NULL,NULL,'note',NULL,'Example','main',NULL,'decision: Keep prices whole',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(23,23,'2026-12-25T16:45:20.825Z',1,NULL,NULL,NULL,'outside',NULL,'Example','main',NULL,'changes outside any agent',NULL,NULL,0,1,0);
INSERT INTO step_rows VALUES(24,24,'2026-12-25T16:45:20.826Z',1,NULL,NULL,NULL,'snapshot',NULL,'Example','main',NULL,'kept: A save point',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(26,26,'2026-12-25T16:45:21.008Z',2,NULL,NULL,NULL,'snapshot',NULL,'Example',NULL,NULL,'first snapshot',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(27,27,'2026-12-25T16:45:21.056Z',2,NULL,NULL,NULL,'outside',NULL,'Example',NULL,NULL,'changes outside any agent',NULL,NULL,0,1,0);
INSERT INTO step_rows VALUES(28,31,'2026-12-25T16:45:21.064Z',1,NULL,NULL,NULL,'merge',NULL,'Example','main',NULL,'merge side','ok',31,0,1,0);
INSERT INTO step_rows VALUES(32,32,'2026-12-25T16:45:21.210Z',1,NULL,NULL,NULL,'erase',NULL,'Example','main',NULL,'erase a text',NULL,NULL,0,0,0);
INSERT INTO step_rows VALUES(35,40,'2026-12-25T16:45:21.468Z',1,'5b8fe11e4314a040',1,NULL,'tool','claude',NULL,'main','a66e03bf17daed832e3351fcd02db67c39b47a46','Bash rm -r data dev.db .git ../dotfile','ok',40,0,1,0);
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
INSERT INTO current_files VALUES(1,X'',X'2e67697469676e6f7265',X'a4a31c27f3eea81be3106613dfc4237cc0324770051de62cf85be9ccabd94194',33188,19,0,NULL);
INSERT INTO current_files VALUES(1,X'',X'626967',X'aed631133f55254a37dd24dde3d1d1b7ada614c85fb953520d5dcb7d4b8ff2e5',33188,1500000,0,NULL);
INSERT INTO current_files VALUES(1,X'',X'656d707479',X'',16877,0,0,NULL);
INSERT INTO current_files VALUES(1,X'',X'6c696e6b',X'bad5c66e005e13f70c63843824fc085ae6fcc6e59dd516837f0eee20e95668b3',41471,12,0,NULL);
INSERT INTO current_files VALUES(1,X'',X'6e6f7465732e747874',X'ccc6730b7fa7e27b02f876e3d915a8e95113167c47ccc18a8e41d27a26ada363',33188,8,0,NULL);
INSERT INTO current_files VALUES(1,X'',X'6f64645c6e616d65',X'73cb3858a687a8494ca3323053016282f3dad39d42cf62ca4e79dda2aac7d9ac',33188,2,0,NULL);
INSERT INTO current_files VALUES(1,X'',X'73686f70',X'',16877,0,0,NULL);
INSERT INTO current_files VALUES(1,X'',X'736964652e747874',X'47a9168d537500bda393728f21901c45d9a1493a405d06d6114c1095df1c80b9',33188,14,0,NULL);
INSERT INTO current_files VALUES(1,X'73686f70',X'73686f702f636172742e7079',X'181a4ac413f01922de0cd340573ae1f496a11a627cc098acd3f15cb6d04d4f88',33261,350,0,NULL);
INSERT INTO current_files VALUES(2,X'',X'2e67697469676e6f7265',X'a4a31c27f3eea81be3106613dfc4237cc0324770051de62cf85be9ccabd94194',33188,19,0,NULL);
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
INSERT INTO head_moves VALUES(34,1,NULL,'commit','main',NULL,'main','a66e03bf17daed832e3351fcd02db67c39b47a46');
INSERT INTO head_moves VALUES(39,1,35,'switch','main','a66e03bf17daed832e3351fcd02db67c39b47a46',NULL,NULL);
CREATE TABLE usage_rows (
    -- Derived: the tokens of one model response.
    response      TEXT PRIMARY KEY, -- a digest of its id
    session_id    TEXT NOT NULL,
    at            TEXT NOT NULL,
    model         TEXT,
    input_tokens  INTEGER NOT NULL, -- cached ones included
    cached_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL  -- reasoning included
, cache_write_tokens /* part of the input; NULL if format 1 recorded it */ INTEGER, cache_write_1h_tokens /* the part of those that is kept for an hour */ INTEGER, is_total /* 1 if it sums a whole session */ INTEGER NOT NULL DEFAULT 0, event_id /* the first that reported it */ INTEGER) WITHOUT ROWID;
INSERT INTO usage_rows VALUES('fcd1ce1014d92062d60c071b99ddfa75','54ec973c2364a32a','2026-12-25T16:45:20.208Z','example-model',100,40,20,0,0,0,14);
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
INSERT INTO folder_cache VALUES(1,1,X'',X'70ee3b950b206f24c31138c16dfdaa8e',X'cc4de6eab6afac1a313034383537363030',X'd54a9e2235dc689f',X'',X'656d7074790073686f70',X'2e656e76002e67697469676e6f726500656d707479006c696e6b006e6f7465732e7478740073686f7000736964652e747874006f64645c6e616d6500626967',X'a48100000a00000000000000de8ea694f18cf418e263d094f18cf4185c61210000000000a481000013000000000000005f988362f18cf4185f988362f18cf4182361210000000000ed4100000010000000000000e2f40183f18cf418e2f40183f18cf4185b61210000000000ffa100000c00000000000000e2067c83f18cf418e2067c83f18cf4188b61210000000000a48100000800000000000000787d3aa9f18cf418787d3aa9f18cf4183461210000000000ed410000001000000000000037036f62f18cf41837036f62f18cf4180f61210000000000a48100000e00000000000000d5258fbaf18cf41863deb4baf18cf4183f61210000000000a48100000200000000000000e2067c83f18cf418e2067c83f18cf418af61210000000000a481000060e3160000000000dea95d95f18cf418decd5196f18cf4186c61210000000000',X'010101010101010101');
INSERT INTO folder_cache VALUES(2,1,X'73686f70',X'943f991b65d71be35b88f3a9f3e83ec9',X'd54a9e2235dc689f',X'd54a9e2235dc689f',NULL,X'',X'636172742e7079',X'ed8100005e01000000000000e337007ef18cf4189f0c4a7ef18cf4181d61210000000000',X'01');
INSERT INTO folder_cache VALUES(3,1,X'656d707479',X'e3b0c44298fc1c149afbf4c8996fb924',X'd54a9e2235dc689f',X'd54a9e2235dc689f',NULL,X'',X'',X'',X'');
INSERT INTO folder_cache VALUES(4,2,X'',X'3a6d1db7a40a07db08e6ba517f8201f3',X'cc4de6eab6afac1a313034383537363030',X'd54a9e2235dc689f',X'',X'656d7074790073686f70',X'2e67697469676e6f726500656d707479006c696e6b006e6f7465732e7478740073686f7000736964652e747874006f64645c6e616d6500626967',X'a48100001300000000000000d7b4c8b0f18cf418d7b4c8b0f18cf4184061210000000000ed4100000010000000000000d7f373b2f18cf418bbf5c7b2f18cf4185d61210000000000ffa100000c00000000000000d7f373b2f18cf418d7f373b2f18cf4185e61210000000000a48100000800000000000000d7f373b2f18cf418d7f373b2f18cf418b861210000000000ed41000000100000000000008566c4b2f18cf418bbf5c7b2f18cf418c061210000000000a48100000e00000000000000cdef80b7f18cf418cdef80b7f18cf4186461210000000000a48100000200000000000000d7f373b2f18cf418d7f373b2f18cf418bf61210000000000a481000060e3160000000000d7f373b2f18cf418d7f373b2f18cf4185461210000000000',X'0101010101010101');
INSERT INTO folder_cache VALUES(5,2,X'73686f70',X'824a8a4e87d9c472b718e27ebc368482',X'd54a9e2235dc689f',X'd54a9e2235dc689f',NULL,X'',X'636172742e7079',X'ed8100005e010000000000008566c4b2f18cf4188566c4b2f18cf418c661210000000000',X'01');
INSERT INTO folder_cache VALUES(6,2,X'656d707479',X'e3b0c44298fc1c149afbf4c8996fb924',X'd54a9e2235dc689f',X'd54a9e2235dc689f',NULL,X'',X'',X'',X'');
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
INSERT INTO plan_rows VALUES(1,1,'Add coupons','','running',0,NULL,6,20,'2026-12-25T16:45:20.572Z');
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
INSERT INTO search_progress VALUES('generation',120688434924063);
INSERT INTO search_progress VALUES('history',32);
INSERT INTO search_progress VALUES('layout',6);
CREATE TABLE search_documents (
    -- Cache: one version of a file, which workspaces share, or one step.
    id       INTEGER PRIMARY KEY,
    path     BLOB,          -- of a file
    sha256   BLOB,
    language TEXT,
    step_id  INTEGER,       -- of a step
    entries  BLOB NOT NULL  -- each chunk's masked text and words; zstd, with that version of the file as its prefix
, result_event_id /* its payload ends the prefix; 0 for none; NULL without a prefix */ INTEGER);
INSERT INTO search_documents VALUES(1,NULL,NULL,NULL,3,X'28b52ffd2450cd0100b4025b5b363638323732363631353631303937373831302c31342c5b5d2c5b225d2c22222c2c302c22225d5d0a040068905c066a01ab99e59aa1c52111',0);
INSERT INTO search_documents VALUES(2,NULL,NULL,NULL,5,X'28b52ffd244e9d010084025b5b343136343130323731373937333733343438362c312c312c33302c5b5d2222302c22225d5d0a03006e100316efea9cd7df77fc',0);
INSERT INTO search_documents VALUES(3,NULL,NULL,NULL,6,X'28b52ffd24707d0200d4035b5b313035313435343031323630393537343330382c312c342c35342c5b5d2c5b22706c616e225d2c2c302c22225d5d0a0a0a0a54657374207468656d050065db02b1c6d558cfae0e79d65006c5fe05fb',0);
INSERT INTO search_documents VALUES(4,NULL,NULL,NULL,7,X'28b52ffd2452e5010004035b5b333435333633363338303038313631323739312c32342c5b5d2c5b22706c616e225d2c22222c2c302c22225d5d0a03006a009c0b06594e0cf780e353',0);
INSERT INTO search_documents VALUES(5,NULL,NULL,NULL,8,X'28b52ffd64330065030032c5121990296d0096730e6604aa96766735204b440845b5af331dc605c6ae25945042cb9d1890d64a12c5c8b1a8e6e3508d501481b96007dcaabea65f7de6ef773cc1298313c083e64a1634a91a0a0004e22c3c9813d7f53887255605014410483c1c6683bef966b38dcd1361bc1562',9);
INSERT INTO search_documents VALUES(6,NULL,NULL,NULL,10,X'28b52ffd6498008504002247181b706b734084f4ca541a11532bf1fffec8c8d7dfd5d531c9ff7581054e106dd802d6f2e6e6e66afa1843153e061bc33d509b5b50110d34bc750b875bb0b5837f8e466782247e591bb6e93bb18cc2b7fa523f84a3a39f8494c220298123480729151000078b00a688cae10cc564822977b050adc11e025c4135c5051b9b0f8d892ce9884b4cc37103bd2916002e6e71a0dd',11);
INSERT INTO search_documents VALUES(7,NULL,NULL,NULL,12,X'28b52ffd24b49503002286151980a91dc06f83cd1970c722a71025177e5d6852af2b8a3a210c80dd73e5cad572afc2d26a4b315ebe61cd9f5823143658fe89c527c64c38347867867b07c570780cef80e22a9e83c99cc320890429f340299144aa01090034a674d8c0f54a56cd67711e3e38b239f80f5e9505ae09749b8244',13);
INSERT INTO search_documents VALUES(8,NULL,NULL,NULL,15,X'28b52ffd243f8d010044025b5b323732383033303632313131373632333033352c31352c5b5d2222302c22225d5d0a04004468030ceb8ccc724d2f2d6c96',0);
INSERT INTO search_documents VALUES(9,NULL,NULL,NULL,16,X'28b52ffd244f3d020084035b5b353131323637303439373231373732323836392c312c332c32312c5b5d2c5b225d2c22222c2c302c22225d5d0a0a2e656e760a62696704005e20003370d794185778026ca37f91',19);
INSERT INTO search_documents VALUES(10,NULL,NULL,NULL,20,X'28b52ffd2451e5010024035b5b36323530383736373733353238323539322c312c312c32352c5b5d2c5b22706c616e225d2c22222c2c302c22225d5d0a020069585c1e4a19490ca50f',0);
INSERT INTO search_documents VALUES(11,NULL,NULL,NULL,21,X'28b52ffd246715020054035b5b343534303536373636323135323839363234382c312c322c34352c5b5d2c5b226e6f7465225d2c22222c2c302c22225d5d0a0a03006c84626126a7b152060ed69b5c',0);
INSERT INTO search_documents VALUES(12,NULL,NULL,NULL,23,X'28b52ffd24484102005b5b343232393933333536323035383238393036382c322c322c392c5b5d2c5b226f757473696465225d2c22222c226f757473696465222c302c22225d5d0a6e6f7465732e747874b066d85a',0);
INSERT INTO search_documents VALUES(13,NULL,NULL,NULL,24,X'28b52ffd2465550200d4035b5b3739363230353239363130353632383930312c312c332c33362c5b5d2c5b22736e617073686f74225d2c22222c2c302c22225d5d0a6b6570740a0a03007d78821af8bf6cb30c6c115461',0);
INSERT INTO search_documents VALUES(14,NULL,NULL,NULL,26,X'28b52ffd2450cd0100b4025b5b363638323732363631353631303937373831302c31342c5b5d2c5b225d2c22222c2c302c22225d5d0a040068905c066a01ab99e59aa1c52111',0);
INSERT INTO search_documents VALUES(15,NULL,NULL,NULL,27,X'28b52ffd24473902005b5b333537313537323432373038383739313138302c322c322c382c5b5d2c5b226f757473696465225d2c22222c226f757473696465222c302c22225d5d0a736964652e74787471577ac4',0);
INSERT INTO search_documents VALUES(16,NULL,NULL,NULL,28,X'28b52ffd244f3d020084035b5b363337323639323037323538323530313538332c312c322c31392c5b5d2c5b225d2c22222c2c302c22225d5d0a0a736964652e74787404005e10d0f3f2572e2186f0043f21a30a',31);
INSERT INTO search_documents VALUES(17,NULL,NULL,NULL,32,X'28b52ffd244805020024035b5b313634313331393931343230323738343637352c31322c5b5d2c5b225d2c22222c2c302c22225d5d0a2061207465787404003d057fe56284290b5c13f7989382',0);
INSERT INTO search_documents VALUES(18,X'2e67697469676e6f7265',X'a4a31c27f3eea81be3106613dfc4237cc0324770051de62cf85be9ccabd94194','other',NULL,X'28b52ffd244c05020064035b5b363238353339343430333138333737373736392c312c332c31382c5b5d22222c222e67697469676e6f7265222c302c22225d5d0a0200a1e06d2de704a9c2c27b',NULL);
INSERT INTO search_documents VALUES(19,X'6e6f7465732e747874',X'ccc6730b7fa7e27b02f876e3d915a8e95113167c47ccc18a8e41d27a26ada363','prose',NULL,X'28b52ffd243ad101005b5b3538303037383537333930393334323034352c312c312c372c5b5d2c5b5d2c22222c226e6f746573222c302c22225d5d0a62792068616e643574dd61',NULL);
INSERT INTO search_documents VALUES(20,X'6f64645c6e616d65',X'73cb3858a687a8494ca3323053016282f3dad39d42cf62ca4e79dda2aac7d9ac','other',NULL,X'28b52ffd243bd901005b5b343431323439333438303235393439333935332c312c312c312c5b5d2c5b5d2c22222c226f64645c5c5c5c6e616d65222c302c22225d5d0a78c821b84d',NULL);
INSERT INTO search_documents VALUES(21,X'73686f702f636172742e7079',X'181a4ac413f01922de0cd340573ae1f496a11a627cc098acd3f15cb6d04d4f88','python',NULL,X'28b52ffd64720145050052861214a02579ffd91b2da209008344ca954c00abfeab07ffae6ae618887766553f953263f214064431080200c25773e0599d0a71997f35079ed53d34c47b662cdf97756ab89b74f61b5612123220809314240f7662804767e8e8711c8831a41f8375615c670de9c7605d18d71943fa196c17e374670f43ba8a40a0661bb501a8e53293259fccb2cc9719cdb2e44390990922106da49cc28a2857d822e514368a68cc239ec13e01651fac90',NULL);
INSERT INTO search_documents VALUES(22,X'736964652e747874',X'47a9168d537500bda393728f21901c45d9a1493a405d06d6114c1095df1c80b9','prose',NULL,X'28b52ffd2440bd0100b4025b5b3633373131313730303135333630323839322c31332c5b5d22222c2273696465222c302c22225d5d0a030089704b1744816b02af0adc34',NULL);
CREATE TABLE search_files (
    -- Cache: the version of each file that the index holds for a workspace.
    path         BLOB NOT NULL,
    workspace_id INTEGER NOT NULL,
    sha256       BLOB NOT NULL,
    document_id  INTEGER, -- NULL for a file that is not for reading, such as a binary
    PRIMARY KEY (path, workspace_id)
) WITHOUT ROWID;
INSERT INTO search_files VALUES(X'2e67697469676e6f7265',1,X'a4a31c27f3eea81be3106613dfc4237cc0324770051de62cf85be9ccabd94194',18);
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
INSERT INTO search_chunks VALUES(2,2,0,4164102717973734486,'');
INSERT INTO search_chunks VALUES(3,3,0,1051454012609574308,'');
INSERT INTO search_chunks VALUES(4,4,0,3453636380081612791,'');
INSERT INTO search_chunks VALUES(5,5,0,5624541627237947812,'');
INSERT INTO search_chunks VALUES(6,6,0,102403333362596120,'');
INSERT INTO search_chunks VALUES(7,7,0,4272643226842703106,'');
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
INSERT INTO search_chunks VALUES(18,18,0,6285394403183777769,'');
INSERT INTO search_chunks VALUES(19,19,0,580078573909342045,'');
INSERT INTO search_chunks VALUES(20,20,0,4412493480259493953,'');
INSERT INTO search_chunks VALUES(21,21,0,7253113407995384274,replace('price_0\nprice_1\nprice_2\nprice_3\nprice_4\nprice_5\nprice_6\nprice_7\nprice_8\nprice_9\nprice_10\nprice_11','\n',char(10)));
INSERT INTO search_chunks VALUES(22,22,0,637111700153602892,'');
CREATE TABLE IF NOT EXISTS 'search_code_data'(id INTEGER PRIMARY KEY, block BLOB);
INSERT INTO search_code_data VALUES(1,X'05180747');
INSERT INTO search_code_data VALUES(10,X'000000020101010001010101');
INSERT INTO search_code_data VALUES(137438953473,X'0000017e023030150a0301020404010131150a0501020904020130150a1701023604020131150a1901023b04010132150a0701020e04010133150a0901021304010134150a0b01021804010135150a0d01021d04010136150a0f01022204010137150a1101022704010138150a1301022c04010139150a1501023104010262791306010202010463617274150601010302056f75706f6e150601023e0104646174611206010203020162120601020502026566151c010202070707070707070707070703017612060102040103656e761206010202010466726f6d1606010202010867697469676e6f721206010102010468616e64130601020301046e616d65140601010302036f7465130601010201036f646414060101020105707269636515340204040404040404040404040102030707070707070707070707010672657475726e151c0102050707070707070707070707010473686f7015060101020203696465160c010102010204010374686516060102030101781406010202040a0a0a0a0a0a0a0a0a0a0a0a090b0c0b0814080a0b0f0b0b0a0a23180b0d0a');
CREATE TABLE IF NOT EXISTS 'search_code_idx'(segid, term, pgno, PRIMARY KEY(segid, term)) WITHOUT ROWID;
INSERT INTO search_code_idx VALUES(1,X'',2);
CREATE TABLE IF NOT EXISTS 'search_code_docsize'(id INTEGER PRIMARY KEY, sz BLOB);
INSERT INTO search_code_docsize VALUES(18,X'000104');
INSERT INTO search_code_docsize VALUES(19,X'000102');
INSERT INTO search_code_docsize VALUES(20,X'000201');
INSERT INTO search_code_docsize VALUES(21,X'18023d');
INSERT INTO search_code_docsize VALUES(22,X'000103');
CREATE TABLE IF NOT EXISTS 'search_code_config'(k PRIMARY KEY, v) WITHOUT ROWID;
INSERT INTO search_code_config VALUES('version',4);
CREATE TABLE IF NOT EXISTS 'search_history_data'(id INTEGER PRIMARY KEY, block BLOB);
INSERT INTO search_history_data VALUES(1,X'111d175a');
INSERT INTO search_history_data VALUES(10,X'000000020101010001010101');
INSERT INTO search_history_data VALUES(137438953473,X'000003150230310406010204060601020402013209060102040101610d0801020306040601020302026464020601020201080102040402017208060102030103626967070e05010104010204020601020601046361727405120607010103010205070108080102070204686d6f6405080801020702036f64650206010205030475706f6e02060102030108010205040208040102030306010202010564656369730b0601020501046563686f05080301020201080b01020a02046d707469060e0401010301020302026e76070e0401010301020302060102050203726173110c010102010202010666696e6973680a06010202030372737401060102020d060102020102696e0806010204020173020601020701046b6565700b0801020206030270740d080102020601046c696e6b060e0a01010401020902016e06080501020401046d657267100c01010201020202046b64697206080301020201046e616d65060e0f01010601020e02026577030601020202036f74650b06010102010601020201036f6464060e0e01010501020d020575747369640c0601010203060101020104706c616e030c0101020102030106010102060601010202046f696e740d08010205060204726963650b080102030604036e746606080d01020c02017905120707010104010206070108090102080102726d07080301020201017306080601020502036176650d0801020406020468656c6c05080201010201080201010201080201010203026f70050c05070102040701080701020602036964650f0601020201080102030302076e617073686f74010c0101020102030c06010102010c010102010203020474617274040601020203026570090601020301047461736b040601020306060102030203657374030601020a03027874110601020402026865020601020404016d03080102090401060102060606010206020278740c06010203030601020301060102050104756e646f090c010102010202010577686f6c650b080102040602036f7264020601020602047269746503060102080106010205060601020501017805080901020801080c01020b040d080e0f0813170c0a1c0c120f120d0d0f09080c0a0f090e0c0f090f0e11180c0c0b140a090b1812101e0b09100a090913130e0d0a15');
CREATE TABLE IF NOT EXISTS 'search_history_idx'(segid, term, pgno, PRIMARY KEY(segid, term)) WITHOUT ROWID;
INSERT INTO search_history_idx VALUES(1,X'',2);
CREATE TABLE IF NOT EXISTS 'search_history_docsize'(id INTEGER PRIMARY KEY, sz BLOB);
INSERT INTO search_history_docsize VALUES(1,X'000102');
INSERT INTO search_history_docsize VALUES(2,X'000006');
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
CREATE TABLE line_reversals (
    -- Derived: an undo took back some of the lines that a step changed in a file. If all, `reversals` says so too.
    step_id    INTEGER NOT NULL,
    by_step_id INTEGER NOT NULL,
    path       BLOB NOT NULL,
    PRIMARY KEY (step_id, by_step_id, path)
) WITHOUT ROWID;
CREATE TABLE side_effect_rows (
    -- Derived: something that a step did to ignored data, a database, git, or anything outside the project.
    step_id     INTEGER NOT NULL,
    event_id    INTEGER NOT NULL,
    position    INTEGER NOT NULL, -- within the event
    kind        TEXT NOT NULL,    -- ignored, database, git, outside or irreversible
    target      TEXT NOT NULL,    -- an escaped path, a ref, or the name of what was at stake
    change      TEXT NOT NULL,    -- such as deleted, modified or created
    size        INTEGER,          -- bytes that were replaced or deleted
    restorable  INTEGER NOT NULL, -- 1 if undo can reverse all of it
    destructive INTEGER NOT NULL, -- 1 if something was lost, so that a bare undo picks the step
    on_request  INTEGER NOT NULL, -- 1 if only `undo --git` reverses it
    entry       TEXT,             -- its entry in the vault, until that is dropped
    note        TEXT,             -- a few words more; if it is not restorable, why
    details     TEXT,             -- JSON, for the resource that made it
    PRIMARY KEY (step_id, event_id, position)
) WITHOUT ROWID;
INSERT INTO side_effect_rows VALUES(35,36,0,'outside','/tmp/example-430d3fzf/dotfile','deleted',5,1,1,0,'852655c40cccca8dcbe49cf2',NULL,NULL);
INSERT INTO side_effect_rows VALUES(35,37,0,'database','dev.db','deleted',1024,1,1,0,'24f2936a0a79d89ef29b4d8b',NULL,'{"after": "absent", "had_journal": false, "verdict": "lost"}');
INSERT INTO side_effect_rows VALUES(35,37,1,'ignored','data','deleted',9,1,1,0,'97f9767b2307bc7ab784dabd','1 file',NULL);
INSERT INTO side_effect_rows VALUES(35,38,0,'git','.git','deleted',1047,1,1,0,'ca3756496ac2f2c78c4dc259',NULL,NULL);
CREATE TABLE background_rows (
    -- Derived: a tool call whose command was left running, until its agent reports the end.
    step_id      INTEGER PRIMARY KEY,
    workspace_id INTEGER NOT NULL,
    at           TEXT NOT NULL, -- when the call returned
    task         TEXT           -- a digest of the agent's own id for the command
);
CREATE TABLE identity_cache (
    -- Cache: the paths that, when last seen, had hard links or an owner other than their folder's. It outlasts a path.
    workspace_id INTEGER NOT NULL,
    path_digest  BLOB NOT NULL,
    uid          INTEGER, -- NULL if the owner is the folder's
    gid          INTEGER,
    is_linked    INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, path_digest)
) WITHOUT ROWID;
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
CREATE INDEX env_versions ON change_log (event_id) WHERE private AND instr(lower(CAST(path AS TEXT)), '.env');
CREATE INDEX line_reversals_by_undo ON line_reversals (by_step_id);
CREATE INDEX side_effects_by_entry ON side_effect_rows (entry) WHERE entry IS NOT NULL;
CREATE INDEX background_by_time ON background_rows (workspace_id, at);
CREATE INDEX interrupted_sessions ON session_rows (workspace_id, event_id) WHERE status = 'interrupted';
CREATE INDEX usage_by_session ON usage_rows (session_id, at, event_id);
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
CREATE VIEW side_effects AS
SELECT -- What steps did beyond the recorded files. `kind` is ignored, database, git, outside or irreversible.
    step_id, kind, target, change, size, restorable, note
FROM side_effect_rows ORDER BY event_id, position
;
CREATE VIEW token_usage AS
SELECT -- One row for each model response. Input includes cache reads (`cached_tokens`) and writes, and output includes
    -- reasoning. The writes are NULL in rows of the first release.
    session_id, model, input_tokens, cached_tokens, output_tokens, at, cache_write_tokens, cache_write_1h_tokens
FROM usage_rows
;
PRAGMA writable_schema=OFF;
COMMIT;
