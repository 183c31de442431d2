PRAGMA application_id = 1112757829;
PRAGMA user_version = 1;
CREATE TABLE replicates (key TEXT PRIMARY KEY, records TEXT NOT NULL);
INSERT INTO replicates VALUES ('cell/0', '[{"scenario": "small", "rows": 100, "method": "ols", "level": 0.1, "replicate": 0, "TP": 3, "FP": 0, "TN": 46, "FN": 1, "power": 0.75, "FDR": 0.0, "set_size": 1.0, "seconds": 0.01}]');
