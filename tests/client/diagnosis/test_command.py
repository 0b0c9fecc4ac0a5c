import json


def test_a_note_turns_a_weak_lookup_into_a_good_one(shared, tmp_path):
    shared.env["HOME"] = str(tmp_path)
    wing = shared.cli("remember", "The kiln is fired on Thursdays.")["wing"]
    questions, earlier = tmp_path / "questions.yaml", tmp_path / "earlier.json"
    questions.write_text(
        "questions:\n"
        + "".join(f"- {{id: q{n}, text: 'Which glaze?', expected_sources: [celadon]}}\n" for n in range(6))
    )
    asking = ["diagnose", "--wing", wing, "--questions", questions, "--category", "lookup"]
    first = shared.cli(*asking)
    assert len(first["categories"]) == 9 and first["questions"]["source"] == "file"
    assert first["categories"][0]["status"] == "weak"
    assert any("condition A is not measurable" in warning for warning in first["warnings"])
    earlier.write_text(json.dumps(first), encoding="utf-16")

    shared.cli("remember", "The glaze is celadon.")

    shown = shared.run("stillroom", *map(str, asking), "--compare", earlier).stdout.decode()
    assert "1 Lookup: good" in shown and "was 0%: better" in shown and "A not measurable  B 100%" in shown


def test_bad_arguments_get_one_line(shared, tmp_path):
    (large := tmp_path / "large.yaml").write_text("#" * 1_000_001)
    assert "larger than 1 MB" in shared.error("diagnose", "--questions", large)
    assert "absent.json" in shared.error("diagnose", "--compare", "absent.json")
    assert "no wing 'nowhere'" in shared.error("diagnose", "--wing", "nowhere")


def test_search_and_the_graph_point_out_what_disagrees(shared):
    first = shared.cli("remember", "The timeout is 30s.")["drawer_id"]
    shared.cli("remember", "The timeout is 60s.")
    shared.cli("drain")
    assert shared.cli("check")["conflicts"]
    assert f"conflicts with {first}" in shared.run("stillroom", "search", "timeout").stdout.decode()
    for store in ("MongoDB", "PostgreSQL"):
        shared.cli("kg-add", "orders", "stored_in", store)
    assert "is one out of date?" in shared.cli("kg-query", "orders")["warnings"][-1]
