-- The ledger database, with the charges of that week.
CREATE TABLE charges (
    key text PRIMARY KEY, order_id text, customer text, visitor text, cents int, status text, trust int,
    batched boolean DEFAULT false, created timestamptz DEFAULT now()
);
INSERT INTO charges SELECT left(md5(n::text), 16), left(md5(n::text), 16), 'c' || 1000 + n % 18, '', 4000 + n % 7 * 1500,
    'captured', 0, true, now() - interval '8 hours' - n * interval '45 minutes' FROM generate_series(1, 200) AS n;
