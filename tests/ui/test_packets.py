from tests.support.captures import frames


def test_records_that_lead_to_no_packets_are_counted_in_a_warning(analyst, tmp_path):
    analyst.search('_path=="dns" | head 1 | over [uid, "Cnowhere", "Cnor here"] | yield {uid:this}')
    analyst.menu("Search", "Save the whole result's packets…")
    analyst.name_file(tmp_path / "dns.pcapng")
    assert "2 of the 3 records lead to no packets." in analyst.notices
    assert len(frames(tmp_path / "dns.pcapng")) == 2
