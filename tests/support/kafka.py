"""A Kafka cluster on loopback: librdkafka's mock, which speaks the real protocol to any process."""

import itertools
import json

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

PARTITIONS = 4
"""Of every topic. A partition keeps its newest 5 MB or 100,000 batches."""


class Cluster:
    """It lives inside a producer, and for as long as that does."""

    def __init__(self, **settings):
        from confluent_kafka import Producer

        self._producer = Producer({"test.mock.num.brokers": 1, "log_level": 0, "linger.ms": 1, **settings})
        (broker,) = self._producer.list_topics(timeout=30).brokers.values()
        self.address = f"{broker.host}:{broker.port}"
        self._names = (f"topic-{number}" for number in itertools.count())

    def new_topic(self):
        name = next(self._names)
        self._producer.list_topics(name, timeout=30)
        return name

    def topics(self):
        return set(self._producer.list_topics(timeout=30).topics)

    def send(self, topic, values, partition=0, key=None, time=0):
        """Bytes and None go as they are, and anything else as JSON. `time` is in milliseconds; 0 is now."""
        for value in values:
            body = value if value is None or isinstance(value, bytes) else json.dumps(value).encode()
            self._producer.produce(topic, body, key=key, partition=partition, timestamp=time)
        assert self._producer.flush(30) == 0

    def close(self):
        del self._producer


def write_descriptors(path, **messages):
    """A descriptor set for the package `shop`. Each message is a dict of field names and types, such as "string".

    Returns the messages' classes by name.
    """
    file = descriptor_pb2.FileDescriptorProto(name="shop.proto", package="shop", syntax="proto3")
    for name, fields in messages.items():
        message = file.message_type.add(name=name)
        for number, (field, kind) in enumerate(fields.items(), start=1):
            message.field.add(name=field, number=number, type=f"TYPE_{kind.upper()}", label="LABEL_OPTIONAL")
    path.write_bytes(descriptor_pb2.FileDescriptorSet(file=[file]).SerializeToString())
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return {name: message_factory.GetMessageClass(pool.FindMessageTypeByName(f"shop.{name}")) for name in messages}
