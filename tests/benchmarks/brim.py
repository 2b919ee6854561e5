"""`flowhawk`, except that the daemon first reads the capture in $FIRST_READ, since forged packets are never sent."""

import os

from sensor import cli


def main():
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    from sensor.daemon import Daemon
    from sensor.replay import replay

    run = Daemon.run

    def read_and_run(daemon):
        replay([os.environ["FIRST_READ"]], daemon.pipeline)
        run(daemon)

    Daemon.run = read_and_run
    cli.main()


if __name__ == "__main__":
    main()
