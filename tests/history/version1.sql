-- A history as schema version 1 wrote it. Every later version must open it, so this file never changes.
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA application_id = 1179146059;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE alerts (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    incident TEXT NOT NULL,
    time_s REAL NOT NULL,
    class TEXT NOT NULL,
    severity INTEGER NOT NULL,
    source BLOB,
    destination BLOB,
    is_last INTEGER NOT NULL,  -- no later alert belongs to its incident
    is_open INTEGER NOT NULL,  -- a later one is expected
    body TEXT NOT NULL
);
INSERT INTO "alerts" VALUES(1,'5feceb66ffc86f38','9b1d4e70',1799999900.0,'probe',21,X'04CB007107',X'04C000020A',0,0,'{"@timestamp":"2027-01-15T07:58:20.000Z","message":"Network scan from 203.0.113.7 to 192.0.2.10","ecs":{"version":"9.4.0"},"event":{"kind":"alert","category":["intrusion_detection","network"],"type":["info"],"dataset":"flowhawk.alert","id":"5feceb66ffc86f38","sequence":1,"severity":21,"start":"2027-01-15T07:57:50.000Z","end":"2027-01-15T07:58:20.000Z","reason":"100% of connections to this host in 2 s were refused or reset (usual: 0%); 100 connections to this host in 2 s (usual: 2); the server sent 0 bytes (usual: 380 bytes)"},"rule":{"id":"probe","name":"Network scan"},"source":{"ip":"203.0.113.7","port":51514,"packets":1,"bytes":0},"destination":{"ip":"192.0.2.10","port":22,"packets":1,"bytes":0},"network":{"transport":"tcp","direction":"ingress","community_id":"1:Cg9/X6VLCHWdUDlFSVrB8G9UwvA="},"host":{"name":"web1"},"observer":{"type":"ids","product":"flowhawk","version":"0.1.0"},"flowhawk":{"schema":1,"class":"probe","incident":"9b1d4e70","phase":"start","score":0.95,"threshold":0.5,"flows":100,"sources":1,"targets":1,"ports":1,"model":"live-0123abcd","votes":{"ann":0.96,"svm":0.93},"shap_base":0.05,"shap_other":0.05,"reasons":{"r1":{"feature":"rerror_rate","value":1.0,"usual":0.0,"shap":0.45},"r2":{"feature":"count","value":100.0,"usual":2.0,"shap":0.25},"r3":{"feature":"dst_bytes","value":0.0,"usual":380.0,"shap":0.15}}}}');
INSERT INTO "alerts" VALUES(2,'6b86b273ff34fce1','9b1d4e70',1800000000.0,'probe',21,X'04CB007107',X'04C000020A',1,0,'{"@timestamp":"2027-01-15T08:00:00.000Z","message":"Network scan from 203.0.113.7 to 192.0.2.10 has ended","ecs":{"version":"9.4.0"},"event":{"kind":"alert","category":["intrusion_detection","network"],"type":["info"],"dataset":"flowhawk.alert","id":"6b86b273ff34fce1","sequence":1,"severity":21,"start":"2027-01-15T07:59:30.000Z","end":"2027-01-15T08:00:00.000Z","reason":"100% of connections to this host in 2 s were refused or reset (usual: 0%); 100 connections to this host in 2 s (usual: 2); the server sent 0 bytes (usual: 380 bytes)"},"rule":{"id":"probe","name":"Network scan"},"source":{"ip":"203.0.113.7","port":51514,"packets":1,"bytes":0},"destination":{"ip":"192.0.2.10","port":22,"packets":1,"bytes":0},"network":{"transport":"tcp","direction":"ingress","community_id":"1:Cg9/X6VLCHWdUDlFSVrB8G9UwvA="},"host":{"name":"web1"},"observer":{"type":"ids","product":"flowhawk","version":"0.1.0"},"flowhawk":{"schema":1,"class":"probe","incident":"9b1d4e70","phase":"end","score":0.95,"threshold":0.5,"flows":100,"sources":1,"targets":1,"ports":1,"model":"live-0123abcd","votes":{"ann":0.96,"svm":0.93},"shap_base":0.05,"shap_other":0.05,"reasons":{"r1":{"feature":"rerror_rate","value":1.0,"usual":0.0,"shap":0.45},"r2":{"feature":"count","value":100.0,"usual":2.0,"shap":0.25},"r3":{"feature":"dst_bytes","value":0.0,"usual":380.0,"shap":0.15}}}}');
CREATE TABLE samples (
    time_s INTEGER PRIMARY KEY,
    seconds REAL NOT NULL,
    packets INTEGER NOT NULL,
    dropped INTEGER NOT NULL,
    scored INTEGER NOT NULL,
    flagged INTEGER NOT NULL
);
INSERT INTO "samples" VALUES(1799999995,5.0,500,0,40,10);
CREATE TABLE sensor (one INTEGER PRIMARY KEY, state TEXT NOT NULL);
INSERT INTO "sensor" VALUES(1,'{"mode":"stopped","time_s":1800000000,"started_s":1799996400,"host":"web1","version":"0.1.0","model":{"id":"live-0123abcd","threshold":0.5,"importance":{"count":0.3,"failed_logins":0.7}},"condition":{"problems":[],"interfaces":[{"name":"ens3","problem":null,"packets":120000,"dropped":0}],"outputs":[{"description":"syslog at unix:///dev/log","problem":null,"sent":4,"waiting":0,"lost":0}]}}');
CREATE INDEX alerts_by_time ON alerts (time_s, class, severity, source, destination);
CREATE INDEX alerts_by_incident ON alerts (incident);
CREATE INDEX incidents_by_severity ON alerts (severity, time_s, is_open, is_last) WHERE is_last;
COMMIT;
