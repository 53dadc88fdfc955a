"""Small MaxMind-format databases."""

from mmdb_writer import MMDBWriter
from netaddr import IPSet

NOWHERE = dict.fromkeys(["country_code", "region", "city", "latitude", "longitude", "as_number", "as_org"])


def city(country, name, region="R", latitude=1.5, longitude=-2.5):
    return {
        "country": {"iso_code": country},
        "subdivisions": [{"iso_code": region}],
        "city": {"names": {"de": "anders", "en": name}},
        "location": {"latitude": latitude, "longitude": longitude},
    }


def write_database(path, networks, ip_version=6):
    """`networks` maps each network to its record."""
    writer = MMDBWriter(ip_version, database_type="Test-City", ipv4_compatible=ip_version == 6)
    for network, record in networks.items():
        writer.insert_network(IPSet([network]), record)
    writer.to_db_file(str(path))
    return path
