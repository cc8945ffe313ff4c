CREATE TABLE IF NOT EXISTS users (token TEXT PRIMARY KEY, name TEXT NOT NULL, role TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS orders (id INTEGER PRIMARY KEY, customer TEXT NOT NULL, item TEXT NOT NULL, price TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS refunds (order_id INTEGER PRIMARY KEY, thread TEXT NOT NULL, call TEXT NOT NULL, status TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS payment_events (id TEXT PRIMARY KEY, owner TEXT NOT NULL, thread TEXT NOT NULL);

INSERT OR IGNORE INTO users VALUES ('demo-alice', 'alice', 'customer'), ('demo-bob', 'bob', 'customer'), ('demo-staff', 'sam', 'staff');
INSERT OR IGNORE INTO orders VALUES (1001, 'alice', 'kettle', '$35'), (1002, 'bob', 'lamp', '$80'), (1003, 'alice', 'teapot', '$20');
