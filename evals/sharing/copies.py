"""Filling a server with copies of a real wing. Each copy has other keys, and vectors that are a little off."""

from evals.sharing.team import Team

# A perturbed vector has a cosine of about 0.85 with its original, as passages on one topic do.
_NOISE = """
    CREATE TABLE noise AS
    SELECT n, l2_normalize(array_agg(random() - 0.5)::vector) * array_fill(0.6, '{384}')::vector AS v
    FROM generate_series(0, 999) n, generate_series(1, 384) GROUP BY n;
    CREATE TABLE real AS SELECT key, body, sum(drawers) OVER (ORDER BY version, key) AS upto FROM (
        SELECT *, (SELECT count(*) FROM json_object_keys(body::json -> 'drawers')) AS drawers
        FROM stillroom.items WHERE wing = '%(wing)s' AND is_entry
    ) counted
"""
_COPY = """
    INSERT INTO stillroom.wings (wing, version) VALUES ('{into}', 1) ON CONFLICT DO NOTHING;
    INSERT INTO stillroom.items
    SELECT '{into}', '{mark}' || substr(key, 9), true, version, author, 0, NULL,
        regexp_replace(i.body, '"(slot|copy_hash|session_id)":"........', '"\\1":"{mark}', 'g'),
        '{mark}'::bytea || thread, said_at, line, step, call_id, '{{}}'
    FROM stillroom.items i JOIN real USING (key) WHERE wing = '{wing}' AND upto <= {most};
    INSERT INTO stillroom.passages
    SELECT '{into}', '{mark}' || substr(key, 9), digest, terms, model, l2_normalize(embedding + v), positions, signs
    FROM stillroom.passages JOIN real USING (key) JOIN noise ON n = abs(hashtext('{mark}' || digest::text) % 1000)
    WHERE wing = '{wing}' AND upto <= {most}
"""
_INDEXES = (
    "SELECT indexname, indexdef FROM pg_indexes WHERE indexname ~ '^(passages_by|items_by|items_in_thread)'"
)
_DRAWERS = """
    SELECT count(*) FROM stillroom.items, json_object_keys(body::json -> 'drawers') WHERE is_entry AND wing = '{}'
"""


def multiply(team: Team, wing: str, in_wing: int, in_all: int) -> dict[str, int]:
    """Top the wing up to `in_wing` drawers, and add wings until the server has `in_all`."""
    team.ask(_NOISE % {"wing": wing})
    real = int(team.ask("SELECT max(upto) FROM real")[0][0])
    # Building an index once is many times quicker than keeping it up.
    for name, _ in (indexes := team.ask(_INDEXES)):
        team.ask(f"DROP INDEX stillroom.{name}")
    for number, held in enumerate(range(real, in_wing, real)):
        team.ask(_COPY.format(wing=wing, into=wing, mark=f"f{number:07x}", most=in_wing - held))
    for number, held in enumerate(range(max(real, in_wing), in_all, real)):
        team.ask(_COPY.format(wing=wing, into=f"{wing}-{number}", mark=f"e{number:07x}", most=in_all - held))
    for _, definition in indexes:
        team.ask(f"SET maintenance_work_mem = '2GB'; {definition}")
    team.ask("VACUUM ANALYZE")
    passages, vectors = team.ask("SELECT count(*), count(embedding) FROM stillroom.passages")[0]
    return {"in the wing": team.ask(_DRAWERS.format(wing))[0][0], "passages": passages, "vectors": vectors}
