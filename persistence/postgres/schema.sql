CREATE TABLE format (version integer NOT NULL);
INSERT INTO format VALUES (0);

CREATE TABLE boots (last bigint NOT NULL);
INSERT INTO boots VALUES (0);

-- Every key and actor begins with its tenant and a NUL. Times are Unix seconds.
CREATE TABLE records (
    expires bigint NOT NULL, -- zero for never
    key     bytea PRIMARY KEY,
    value   bytea NOT NULL
) WITH (fillfactor = 90, autovacuum_vacuum_scale_factor = 0.05);
CREATE INDEX records_expiring ON records (expires) WHERE expires > 0;

CREATE TABLE blobs (
    put   timestamptz NOT NULL,
    key   bytea PRIMARY KEY,
    value bytea NOT NULL
);
ALTER TABLE blobs ALTER value SET STORAGE EXTERNAL;

CREATE TABLE items (
    id    bigint NOT NULL,
    actor bytea NOT NULL,
    body  bytea,
    PRIMARY KEY (actor, id)
);
CREATE INDEX items_arriving ON items (id);

-- An actor with nothing to do has no row. One that never wakes has Go's zero time.
CREATE TABLE agendas (
    wake  bigint NOT NULL,
    due   bigint NOT NULL GENERATED ALWAYS AS (CASE WHEN busy THEN -9223372036854775807 ELSE wake END) STORED,
    nanos integer NOT NULL,
    busy  boolean NOT NULL,
    actor bytea PRIMARY KEY
);
CREATE INDEX agendas_due ON agendas (due);

CREATE TABLE leases (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    expires  timestamptz NOT NULL,
    joined   timestamptz NOT NULL DEFAULT clock_timestamp(),
    alone    boolean NOT NULL, -- it has the whole database
    leaving  boolean NOT NULL DEFAULT false,
    holder   text NOT NULL,    -- no two living stores have the same
    session  text NOT NULL,    -- how the application_name of its connections begins
    name     text NOT NULL,
    address  text NOT NULL,
    version  text NOT NULL,
    identity text NOT NULL
);

CREATE TABLE shards (
    shard integer PRIMARY KEY,
    lease bigint NOT NULL REFERENCES leases ON DELETE CASCADE
);

-- This is apart from leases, so that a renewal does not wait for a long transaction.
CREATE TABLE writers (
    lease  bigint PRIMARY KEY REFERENCES leases ON DELETE CASCADE,
    landed bigint NOT NULL DEFAULT 0, -- the last attempt that took effect
    block  bigint NOT NULL DEFAULT 0, -- what that one drew
    barred bigint NOT NULL DEFAULT 0  -- no attempt up to this one can take effect any more
);

-- Each transaction draws a block of numbers, for its items' ids and for the next claims' epochs.
CREATE SEQUENCE blocks START 8192 INCREMENT 8192;

CREATE FUNCTION admit(who bigint, previous bigint, attempt bigint, needed integer[]) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    drawn bigint;
BEGIN
    UPDATE writers SET landed = attempt, barred = attempt, block = nextval('blocks')
    WHERE lease = who AND landed = previous AND barred < attempt
        AND (SELECT alone OR expires > clock_timestamp() FROM leases WHERE id = who)
        AND (SELECT count(*) FROM shards WHERE shard = ANY (needed) AND lease = who) = cardinality(needed)
    RETURNING block INTO drawn;
    IF NOT FOUND THEN
        RAISE 'lease % has ended, or lacks a shard', who USING ERRCODE = 'HF001';
    END IF;
    RETURN drawn;
END $$;

DO $$
DECLARE
    churning text;
BEGIN
    -- Their rows live for moments, whatever their number. Truncation would lock the table.
    FOREACH churning IN ARRAY '{items,agendas,leases,writers}'::text[] LOOP
        EXECUTE format('ALTER TABLE %I SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000,
            autovacuum_vacuum_cost_delay = 0, vacuum_index_cleanup = on, vacuum_truncate = off)', churning);
    END LOOP;

    IF EXISTS (SELECT FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals)) THEN
        ALTER TABLE records ALTER value SET COMPRESSION lz4;
        ALTER TABLE items ALTER body SET COMPRESSION lz4;
    END IF;
END $$;
