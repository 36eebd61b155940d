-- The shop database, with a week of made-up trade.
CREATE TABLE migrations (name text PRIMARY KEY);

CREATE TABLE products (
    position serial, id text PRIMARY KEY, sku text, name text, category text, weight_grams int, description text,
    listed boolean DEFAULT true
);
INSERT INTO products (id, sku, name, category, weight_grams, description) VALUES
    ('kettle', '40117', 'Gooseneck Kettle', 'brewing', 700, 'A slim spout for a slow, steady pour.'),
    ('dripper', '22831', 'Ceramic Dripper', 'brewing', 350, 'A glazed cone to pour one or two cups through.'),
    ('press', '31590', 'French Press', 'brewing', 650, 'Thick glass and a double steel filter.'),
    ('moka', '18264', 'Moka Pot', 'brewing', 500, 'Strong stovetop coffee for three.'),
    ('grinder', '57342', 'Hand Grinder', 'tools', 600, 'Steel burrs with forty steps.'),
    ('scale', '26408', 'Brew Scale', 'tools', 400, 'Its timer starts as you pour.'),
    ('mug', '13975', 'Stoneware Mug', 'tools', 380, 'Thrown by hand and glazed in sage.'),
    ('beans', '35726', 'Huila Beans', 'coffee', 250, 'Washed Colombian coffee with notes of red apple.');

CREATE TABLE prices (id text PRIMARY KEY, list_cents int, announced_cents int, markdown int DEFAULT 0);
INSERT INTO prices SELECT id, cents, cents FROM products
    JOIN unnest(ARRAY[6400, 2400, 3800, 3200, 8900, 4500, 1800, 1650]) WITH ORDINALITY AS list (cents, position)
    USING (position);
CREATE TABLE watchers AS SELECT 'beans' AS product_id, 'watcher' || n || '@example.com' AS email
    FROM generate_series(1, 700) AS n;

CREATE TABLE rates (code text PRIMARY KEY, rate float);
INSERT INTO rates VALUES ('EUR', 0.92), ('GBP', 0.8), ('JPY', 151);

CREATE TABLE stock (sku text PRIMARY KEY, on_hand int, buffer int);
INSERT INTO stock SELECT sku, 220, 25 FROM products;
CREATE TABLE reservations (id text, sku text, quantity int);
CREATE TABLE sales AS SELECT sku, 50 AS units FROM products;

CREATE TABLE customers (
    id text PRIMARY KEY, name text, email text, digest text, street text, last_seen timestamptz,
    newsletter boolean DEFAULT true, tier text DEFAULT 'basic', restricted boolean DEFAULT false
);
INSERT INTO customers VALUES ('c1000', 'Robin', 'robin@example.com', md5('pour-over'), '12 Alder Street', now());
INSERT INTO customers SELECT 'c' || 1000 + n, 'Shopper ' || n, 'shopper' || n || '@example.com', md5('pour-over'),
    20 + n || ' ' || (ARRAY['Alder Street', 'Birch Road', 'Cedar Lane'])[n % 3 + 1], now() - n * interval '20 days'
    FROM generate_series(1, 30) AS n;
UPDATE customers SET tier = 'member' WHERE id < 'c1018';

CREATE TABLE orders (id text PRIMARY KEY, customer text, total_cents int, status text, created timestamptz DEFAULT now());
INSERT INTO orders SELECT left(md5(n::text), 16), 'c' || 1000 + n % 18, 4000 + n % 7 * 1500, 'shipped',
    now() - interval '8 hours' - n * interval '45 minutes' FROM generate_series(1, 200) AS n;
CREATE TABLE order_lines (order_id text, sku text, quantity int);
INSERT INTO order_lines SELECT left(md5(n::text), 16), sku, 2 FROM generate_series(1, 200) AS n
    JOIN products ON position = n % 8 + 1;
CREATE TABLE receipts (order_id text PRIMARY KEY);

CREATE TABLE reviews (id serial, product_id text, author text, text text, stars int);
INSERT INTO reviews (product_id, author, text, stars)
    SELECT id, 'Shopper ' || n, (ARRAY['Well made.', 'Does its job.', 'I use it daily.'])[n], 5 - (position + n) % 2
    FROM products, generate_series(1, 3) AS n;
CREATE TABLE search_terms (term text, product_id text);
