CREATE TABLE users (token TEXT PRIMARY KEY, name TEXT NOT NULL, role TEXT NOT NULL);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT NOT NULL, item TEXT NOT NULL, price TEXT NOT NULL, status TEXT NOT NULL);

INSERT INTO users VALUES ('demo-alice', 'alice', 'customer'), ('demo-bob', 'bob', 'customer'), ('demo-staff', 'staff', 'staff');
INSERT INTO orders VALUES (1001, 'alice', 'kettle', '$35', 'delivered'), (1002, 'bob', 'lamp', '$80', 'shipped');
