"""Reading a Kafka topic: `reader` fetches its messages, and `decoding` makes values of them."""
