"""moto's S3 on a free loopback port, which it prints. It ends when its standard input does."""

import logging
import sys
import threading

from moto.moto_server.werkzeug_app import create_backend_app
from werkzeug.serving import make_server


def one_at_a_time(application):
    """moto checks a write's condition and then stores it. S3 does both in one step, and racing writers rely on that."""
    lock = threading.Lock()

    def answer(environment, start_response):
        with lock:
            return list(application(environment, start_response))

    return answer


if __name__ == "__main__":
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, one_at_a_time(create_backend_app("s3")), threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.port, flush=True)
    sys.stdin.read()
