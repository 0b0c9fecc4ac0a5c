-- The server's tables. `N.sql` is the step to version N, and never changes once released.

CREATE EXTENSION IF NOT EXISTS vector;
CREATE SCHEMA IF NOT EXISTS stillroom;

CREATE TABLE stillroom.server (id uuid NOT NULL DEFAULT gen_random_uuid(), version integer NOT NULL);
INSERT INTO stillroom.server (version) VALUES (0);

-- A push locks its wing's row until it commits, so a wing's versions commit in order and a cursor misses none.
CREATE TABLE stillroom.wings (
    wing text PRIMARY KEY,
    version bigint NOT NULL DEFAULT 0,
    remotes text[] NOT NULL DEFAULT '{}',
    merged_into text,
    created_at timestamptz NOT NULL DEFAULT now()
);

-- A machine whose cursor is not among these knows that the server was restored from a backup.
CREATE TABLE stillroom.pushes (wing text, version bigint, PRIMARY KEY (wing, version));

-- Entries and stated rows, as the JSON Lines export has them. One that is gone keeps its key and has no body.
CREATE TABLE stillroom.items (
    wing text NOT NULL,
    key text COLLATE "C" NOT NULL,
    is_entry boolean NOT NULL,
    version bigint NOT NULL,
    author text NOT NULL,
    erasures integer NOT NULL,
    graves text,
    body text,
    PRIMARY KEY (wing, key)
);
CREATE INDEX items_in_order ON stillroom.items (wing, is_entry, version, key);

CREATE TABLE stillroom.passages (
    wing text NOT NULL,
    key text COLLATE "C" NOT NULL,
    digest bytea NOT NULL,
    terms tsvector NOT NULL,
    model text,
    embedding vector,
    positions bytea,
    signs bytea,
    PRIMARY KEY (wing, key, digest),
    FOREIGN KEY (wing, key) REFERENCES stillroom.items ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE INDEX passages_by_term ON stillroom.passages USING gin (terms);
-- An index needs a fixed length, and this is the default model's. Other vectors are scanned.
CREATE INDEX passages_by_meaning ON stillroom.passages USING hnsw ((embedding::halfvec(384)) halfvec_ip_ops)
    WHERE vector_dims(embedding) = 384;

-- The wings that each role may use, or `*` for all. The tables' owner needs no row.
CREATE TABLE stillroom.access (role text, wing text, PRIMARY KEY (role, wing));

CREATE FUNCTION stillroom.granted() RETURNS text[]
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN pg_has_role(session_user, current_user, 'member') THEN ARRAY['*'] ELSE ARRAY(
        SELECT a.wing FROM stillroom.access a JOIN pg_roles r ON r.rolname = a.role
        WHERE pg_has_role(session_user, r.oid, 'member')
    ) END
$$;

ALTER TABLE stillroom.wings ENABLE ROW LEVEL SECURITY;
ALTER TABLE stillroom.pushes ENABLE ROW LEVEL SECURITY;
ALTER TABLE stillroom.items ENABLE ROW LEVEL SECURITY;
ALTER TABLE stillroom.passages ENABLE ROW LEVEL SECURITY;
ALTER TABLE stillroom.access ENABLE ROW LEVEL SECURITY;
CREATE POLICY granted ON stillroom.wings USING (ARRAY[wing, '*'] && (SELECT stillroom.granted()));
CREATE POLICY granted ON stillroom.pushes USING (ARRAY[wing, '*'] && (SELECT stillroom.granted()));
CREATE POLICY granted ON stillroom.items USING (ARRAY[wing, '*'] && (SELECT stillroom.granted()));
CREATE POLICY granted ON stillroom.passages USING (ARRAY[wing, '*'] && (SELECT stillroom.granted()));

-- Row security keeps a query from using the index of terms, so this runs as the owner and checks the wings itself.
CREATE FUNCTION stillroom.holding(wanted tsquery, among text[], most integer) RETURNS TABLE (wing text, key text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
BEGIN
    among := ARRAY(SELECT w FROM unnest(among) w WHERE ARRAY[w, '*'] && (SELECT stillroom.granted()));
    RETURN QUERY EXECUTE
        'SELECT wing, key COLLATE "default" FROM stillroom.passages WHERE terms @@ $1 AND wing || '''' = ANY($2) LIMIT $3'
        USING wanted, among, most;
END
$$;
