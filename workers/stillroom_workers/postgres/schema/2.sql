-- Each entry's place in its conversation, and the ids of its drawers. A worker reads them out of the body.

ALTER TABLE stillroom.items
    ADD thread bytea, ADD said_at float8, ADD line bigint, ADD step text, ADD call_id text, ADD drawer_ids text[],
    -- A worker of version 1 that is still connected fails on this, connects again, and is told to upgrade.
    ADD CONSTRAINT placed CHECK (NOT is_entry OR (body IS NULL) = (drawer_ids IS NULL)) NOT VALID;
CREATE INDEX items_in_thread ON stillroom.items (wing, thread, said_at, line) INCLUDE (key, step, call_id);

-- People type the start of an id.
CREATE FUNCTION stillroom.starts(ids text[]) RETURNS text[]
LANGUAGE sql IMMUTABLE STRICT RETURN ARRAY(SELECT left(id, 4) FROM unnest(ids) id);
CREATE INDEX items_by_drawer ON stillroom.items USING gin (stillroom.starts(drawer_ids));

-- Row security keeps a query from using a GIN index, so these run as the owner and check the wings themselves.
DROP FUNCTION stillroom.holding;
CREATE FUNCTION stillroom.holding(wanted tsquery, among text[], most integer)
RETURNS TABLE (wing text, key text, digest bytea)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
BEGIN
    among := ARRAY(SELECT w FROM unnest(among) w WHERE ARRAY[w, '*'] && (SELECT stillroom.granted()));
    RETURN QUERY EXECUTE 'SELECT wing, key COLLATE "default", digest FROM stillroom.passages'
        ' WHERE terms @@ $1 AND wing || '''' = ANY($2) LIMIT $3' USING wanted, among, most;
END
$$;

CREATE FUNCTION stillroom.owning(typed text) RETURNS TABLE (drawer_id text, wing text, key text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT id, wing, key COLLATE "default" FROM stillroom.items, unnest(drawer_ids) id
    WHERE stillroom.starts(drawer_ids) @> ARRAY[left(typed, 4)] AND starts_with(id, typed)
    AND ARRAY[wing, '*'] && (SELECT stillroom.granted())
$$;
