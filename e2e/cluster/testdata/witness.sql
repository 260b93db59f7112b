-- A log of who wrote what, and of who held which shard. Its triggers are deferred, so each
-- line is numbered as its transaction commits, and only one that took effect leaves any.
CREATE SCHEMA witness;

CREATE TABLE witness.log (
    number bigint GENERATED ALWAYS AS IDENTITY,
    at     timestamptz NOT NULL DEFAULT clock_timestamp(),
    node   text NOT NULL DEFAULT current_setting('witness.node'), -- from its connection's URL
    deed   text NOT NULL,
    lease  bigint NOT NULL,
    shard  integer NOT NULL DEFAULT 0,
    key    bytea NOT NULL DEFAULT ''
);

-- A write's lease is the one that its transaction has had checked, or zero.
CREATE FUNCTION witness.record() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO witness.log (deed, key, lease) VALUES (CASE TG_OP WHEN 'INSERT' THEN 'wrote' ELSE 'rewrote' END, NEW.key,
        coalesce((SELECT lease FROM holdfast.writers WHERE xmin = pg_current_xact_id()::xid), 0));
    RETURN NULL;
END $$;
CREATE CONSTRAINT TRIGGER witness AFTER INSERT OR UPDATE ON holdfast.records
    INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION witness.record();

CREATE FUNCTION witness.shard() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' THEN
        INSERT INTO witness.log (deed, shard, lease) VALUES ('freed', OLD.shard, OLD.lease);
    ELSE
        INSERT INTO witness.log (deed, shard, lease) VALUES ('took', NEW.shard, NEW.lease);
    END IF;
    RETURN NULL;
END $$;
CREATE CONSTRAINT TRIGGER witness AFTER INSERT OR UPDATE OR DELETE ON holdfast.shards
    INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION witness.shard();

CREATE FUNCTION witness.lease() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF OLD.name <> current_setting('witness.node') AND OLD.expires > clock_timestamp() THEN
        INSERT INTO witness.log (deed, lease) VALUES ('cut short', OLD.id);
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER witness AFTER DELETE ON holdfast.leases FOR EACH ROW EXECUTE FUNCTION witness.lease();
